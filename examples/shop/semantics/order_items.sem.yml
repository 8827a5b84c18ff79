table: order_items
database: shop
description: Revenue is the sum of order_items.amount, in euros, over completed orders.
dimensions:
  - {name: quantity, description: Units sold}
  - {name: amount, description: Quantity times price, synonyms: [sales]}
measures:
  - {name: units, sql: sum(quantity)}
