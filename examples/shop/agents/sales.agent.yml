model: default
description: Answers questions about sales, revenue, products and prices.
retrieval:
  include:
    - How much did we sell through each channel?
    - Which product is the most expensive?
    - How many units of tea were sold?
    - What was the largest order?
context:
  - {name: items, type: semantic_model, src: semantics/order_items.sem.yml}
system_instructions: |
  You are the sales analyst of a coffee supplier. Answer with one {{ databases.shop.dialect }} query, then state the result in a sentence.
  {{ context.items.description }}
tools:
  - {name: execute_sql, type: execute_sql, database: shop}
