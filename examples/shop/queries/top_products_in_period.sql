/*
oxy:
  database: shop
  embed:
    - top {{ n }} products in {{ period }}
    - Which products sold best in {{ period }}?
  variables:
    n: {type: integer, default: 10, minimum: 1}
    period: {type: period}
*/
select product_name, sum(quantity) as units, sum(amount)::decimal(12, 2) as revenue
from order_items
join orders using (order_id)
join products using (product_id)
where status = 'completed'
  and order_date >= {{ period.start }} and order_date < {{ period.end }}
group by product_name
order by revenue desc
limit {{ n }}
