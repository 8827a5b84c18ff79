/*
oxy:
  database: shop
  embed:
    - number of customers by country
    - How many customers do we have in each country?
*/
select country, count(*) as customers
from customers
group by country
order by customers desc, country
