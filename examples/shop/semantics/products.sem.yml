table: products
database: shop
description: The catalogue, one product per row.
entities:
  - {name: product_id, description: A product, sample: [1, 2]}
dimensions:
  - {name: product_name, sample: [House Espresso, Matcha]}
  - {name: category, sample: [Coffee, Tea, Equipment, Supplies]}
  - {name: price, description: The price of one unit in euros}
