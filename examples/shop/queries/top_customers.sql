/*
oxy:
  database: shop
  embed:
    - top {{ n }} customers
    - top {{ n }} customers by revenue
    - Who are our biggest customers?
  variables:
    n: {type: integer, default: 10, minimum: 1}
*/
select customer_name, country, sum(amount)::decimal(12, 2) as revenue
from order_items
join orders using (order_id)
join customers using (customer_id)
where status = 'completed'
group by customer_id, customer_name, country
order by revenue desc
limit {{ n }}
