/*
oxy:
  database: tpch
  embed:
    - top {{ n }} customers in {{ nation }}
    - Who are our biggest customers in {{ nation }}?
  variables:
    n: {type: integer, default: 10}
    nation: {type: string, values_from: nation.name}
*/
select customer.name as customer, sum(cast(totalprice as decimal(12, 2))) as spent
from orders
join customer on customer.custkey = orders.custkey
join nation on nation.nationkey = customer.nationkey
where nation.name = {{ nation }}
group by customer.name
order by spent desc, customer
limit {{ n }}
