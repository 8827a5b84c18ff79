/*
oxy:
  database: tpch
  embed:
    - revenue by region
    - How much revenue does each region bring in?
*/
select
  region.name as region,
  -- The tpch connector gives prices as doubles, whose sum depends on the order of the rows.
  sum(cast(extendedprice as decimal(12, 2)) * (1 - cast(discount as decimal(3, 2)))) as revenue
from lineitem
join orders on orders.orderkey = lineitem.orderkey
join customer on customer.custkey = orders.custkey
join nation on nation.nationkey = customer.nationkey
join region on region.regionkey = nation.regionkey
group by region.name
order by revenue desc
