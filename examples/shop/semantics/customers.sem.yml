table: customers
database: shop
description: The businesses that buy from us, one per row.
entities:
  - {name: customer_id, description: A customer, sample: [1, 2]}
dimensions:
  - {name: customer_name, synonyms: [client, business]}
  - {name: country, sample: [Germany, Spain]}
  - {name: segment, description: The kind of business, sample: [cafe, hotel, office]}
  - {name: signup_date, description: The day that the account was opened}
measures:
  - {name: customers, sql: count(*)}
