table: tickets
database: shop
description: Each row of tickets is one support request about an order.
entities:
  - {name: ticket_id, description: A ticket, sample: [1, 2]}
dimensions:
  - {name: topic, sample: [late delivery, damaged goods, wrong item, invoice]}
  - {name: hours_to_resolve}
  - {name: rating, description: The customer's satisfaction from 1 to 5}
measures:
  - {name: average_rating, sql: avg(rating)}
