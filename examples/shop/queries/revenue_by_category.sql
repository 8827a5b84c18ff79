/*
oxy:
  database: shop
  embed:
    - revenue by category
    - revenue by product category
    - sales by category
*/
select category, sum(amount)::decimal(12, 2) as revenue
from order_items
join orders using (order_id)
join products using (product_id)
where status = 'completed'
group by category
order by revenue desc
