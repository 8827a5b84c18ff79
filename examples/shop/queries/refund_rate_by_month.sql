/*
oxy:
  database: shop
  embed:
    - refund rate by month
    - What share of orders is refunded each month?
*/
select
  date_trunc('month', order_date)::date as month,
  round(100 * count(*) filter (status = 'refunded') / count(*), 1) as refunded_percent
from orders
group by month
order by month
