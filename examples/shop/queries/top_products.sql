/*
oxy:
  database: shop
  embed:
    - top {{ n }} products
    - top {{ n }} products by revenue
    - best selling products
    - Which products sell best?
  variables:
    n: {type: integer, default: 10, minimum: 1}
*/
select product_name, sum(quantity) as units, sum(amount)::decimal(12, 2) as revenue
from order_items
join orders using (order_id)
join products using (product_id)
where status = 'completed'
group by product_name
order by revenue desc
limit {{ n }}
