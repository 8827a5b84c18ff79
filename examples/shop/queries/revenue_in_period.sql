/*
oxy:
  database: shop
  embed:
    - revenue in {{ period }}
    - total sales in {{ period }}
    - How much did we sell in {{ period }}?
  variables:
    period: {type: period}
*/
select sum(amount)::decimal(12, 2) as revenue, count(distinct order_id) as orders
from order_items
join orders using (order_id)
where status = 'completed'
  and order_date >= {{ period.start }} and order_date < {{ period.end }}
