table: orders
database: shop
description: One row per order.
entities:
  - {name: order_id, description: An order, sample: [1001, 1002]}
dimensions:
  - {name: order_date}
  - {name: status, sample: [completed, refunded, cancelled]}
  - {name: channel, description: How the order was placed, sample: [web, phone, sales rep]}
measures:
  - {name: orders, sql: count(*)}
