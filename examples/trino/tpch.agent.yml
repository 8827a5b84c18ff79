type: routing
model: default
description: Sends each question about the TPC-H data to a verified query, or else to the analyst.
routes:
  - queries/*.sql
# Without `intent`, no model can choose a costly query that does not fit the question.
strategies: [semantic]
route_fallback: analyst.agent.yml
synthesize_results: false

tests:
  - {prompt: top 3 customers in Japan, expected_route: queries/top_customers_in_nation.sql}
  - prompt: revenue by region
    expected_route: queries/revenue_by_region.sql
