/*
oxy:
  database: shop
  embed:
    - number of tickets by topic
    - support tickets by topic
*/
select topic, count(*) as tickets, round(avg(hours_to_resolve), 1) as average_hours
from tickets
group by topic
order by tickets desc, topic
