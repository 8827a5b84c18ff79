model: default
description: Answers questions about support tickets, complaints and customer satisfaction.
retrieval:
  include:
    - What do customers complain about?
    - How long does it take to resolve a late delivery?
    - How satisfied are customers with our help?
context:
  - {name: tickets, type: semantic_model, src: semantics/tickets.sem.yml}
system_instructions: |
  You are the support analyst of a coffee supplier. Answer with one {{ databases.shop.dialect }} query, then state the result in a sentence.
  {{ context.tickets.description }}
tools:
  - {name: execute_sql, type: execute_sql, database: shop}
