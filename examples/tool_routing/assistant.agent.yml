model: tiny
description: Helps a shop's back office with parcels, stock, prices and policies
system_instructions: You help the back office of a bicycle shop. Answer in one sentence.
tools:
  - {name: logistics, type: mcp, command: [python, logistics_server.py]}
  - {name: convert_currency, type: python, function: "finance:convert_currency"}
  - {name: add_vat, type: python, function: "finance:add_vat"}
  - {name: monthly_instalment, type: python, function: "finance:monthly_instalment"}
  - name: policies
    type: retrieval
    src: [policies/*.md]
    description: Look up the shop's rules on returns, refunds and warranty.
    top_k: 1
tool_routing:
  pool: [logistics, convert_currency, add_vat, monthly_instalment, policies]
