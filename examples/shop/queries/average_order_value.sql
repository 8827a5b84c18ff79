/*
oxy:
  database: shop
  embed:
    - average order value
    - How much is an order worth on average?
*/
select (sum(amount) / count(distinct order_id))::decimal(12, 2) as average_order_value
from order_items
join orders using (order_id)
where status = 'completed'
