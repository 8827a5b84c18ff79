/*
oxy:
  database: shop
  embed:
    - revenue by month
    - monthly sales
    - How has revenue changed over time?
*/
select date_trunc('month', order_date)::date as month, sum(amount)::decimal(12, 2) as revenue
from order_items
join orders using (order_id)
where status = 'completed'
group by month
order by month
