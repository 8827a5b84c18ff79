/*
oxy:
  database: shop
  embed:
    - top {{ n }} products in {{ country }}
    - best selling products in {{ country }}
  variables:
    n: {type: integer, default: 10, minimum: 1}
    country: {type: string, values_from: customers.country}
*/
select product_name, sum(quantity) as units, sum(amount)::decimal(12, 2) as revenue
from order_items
join orders using (order_id)
join products using (product_id)
join customers using (customer_id)
where status = 'completed' and country = {{ country }}
group by product_name
order by revenue desc
limit {{ n }}
