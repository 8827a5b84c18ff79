/*
oxy:
  database: shop
  embed:
    - revenue by country
    - sales by country
    - Which countries bring in the most revenue?
*/
select country, sum(amount)::decimal(12, 2) as revenue
from order_items
join orders using (order_id)
join customers using (customer_id)
where status = 'completed'
group by country
order by revenue desc
