model: default
description: Answers any other question about the shop's data.
system_instructions: |
  You are the data analyst of a coffee supplier. Answer with one {{ databases.shop.dialect }} query, then state the result in a sentence.
tools:
  - {name: execute_sql, type: execute_sql, database: shop}
