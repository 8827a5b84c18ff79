type: routing
model: default
description: Sends each question about the shop to a verified query, or else to an agent.
routes:
  - queries/*.sql
  - src: agents/sales.agent.yml
    role: sales
    keywords: [revenue, sold, bestseller]
    paths: [order_items, products]
  - src: agents/support.agent.yml
    role: support
    keywords: [ticket, tickets, complaint, complaints, rating]
    paths: [tickets]
route_fallback: agents/general.agent.yml
synthesize_results: false

tests:
  - {prompt: What is our monthly revenue?, expected_route: queries/revenue_by_month.sql}
  - {prompt: top 3 products in spain, expected_route: queries/top_products_in_country.sql}
  - prompt: How many customers do we have in each country?
    expected_sql: select country, count(*) from customers group by country
