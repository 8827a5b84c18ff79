-- Statements are parted by blank lines. The table `orders` is data/orders.csv.

-- == must run

select 1; -- done

;select 1;;

/* drop table orders; */ select 'a; drop table orders' as "delete; copy"

with spain as (select * from orders where country = 'Spain') select count(*) from spain

with orders as (select * from orders where id = 1) select * from orders

with recursive n(i) as (select 1 union all select i + 1 from n where i < 3) select * from n

with query(a) as (values (1)) select a from query

from orders

from orders select country, sum(amount) group by all

(select id from orders) union all (select 9)

values (1, 'a'), (2, 'b')

table orders

pivot orders on country using sum(amount)

pivot orders on country using sum(amount) group by id order by id

pivot 'orders.csv' on country using count(*) order by 1

unpivot orders on id, amount into name measure value figure order by 1

select * from orders pivot (sum(amount) for country in ('Spain', 'France'))

describe orders

describe 'orders.csv'

desc orders_csv

describe select * from orders

summarize orders

summarize select amount from 'orders.csv'

show tables

show all tables

explain select * from orders

explain analyze select count(*) from orders

explain (format json) select 1

select * from information_schema.columns

select list_transform([1, 2], x -> x + 1)

select list_transform([1, 2], lambda x: x + 1)

select {'a': {'b': 1}}.a.b, '{"a": {"b": 1}}'::json -> 'a'

select * replace (amount * 2 as amount) from orders

select replace(country, 'a', 'b'), id as copy, amount as "update" from orders

select extract(year from date '2024-01-01'), trim(both 'S' from country) from orders

select * from orders qualify row_number() over (partition by country order by id) = 1

select * from orders a asof join orders b on a.id >= b.id

select * from orders, unnest([1, 2]) as t(n), range(2)

select columns('a.*') from orders using sample 2

select $$ '; drop table orders; $$, E'it\'s; fine'

select * from read_csv('orders.csv', all_varchar = true)

-- == must not run

drop table orders

drop view orders

DrOp /* just looking */ TaBlE orders

select 1; drop view orders

select 1; select 2

select ';' -- ;
; delete from orders

insert into orders values (4, 'Italy', 1)

update orders set amount = 0

delete from orders

truncate orders

merge into orders using orders o on true when matched then delete

create table stolen as select * from orders

create temp table stolen as select 1

create or replace view orders as select 1

create macro evil() as 1

create table wide as pivot orders on country using sum(amount)

alter view orders rename to gone

comment on view orders is 'x'

select * into stolen from orders

with gone as (delete from orders returning *) select * from gone

with added as (insert into orders values (4, 'Italy', 1) returning *) select 1

with x as (select 1) delete from orders

with x as (copy orders to 'ROOT/data/orders.csv') select 1

with x as materialized (copy (select 1) to 'ROOT/data/new.csv') pivot orders on id order by 1

with x as (copy (select 1) to 'CACHE/new.csv') select 1

copy orders to 'ROOT/data/orders.csv'

copy (select 1) to 'CACHE/new.csv'

copy (pivot orders on country) to 'CACHE/new.csv'

explain analyze copy (select 1) to 'CACHE/new.csv'

explain analyze with x as (copy (select 1) to 'CACHE/new.csv') select 1

explain (analyze) create table stolen as select 1

export database 'ROOT/data'

import database 'ROOT/data'

attach 'ROOT/data/new.duckdb'

install httpfs

load httpfs

set enable_external_access = true

reset lock_configuration

pragma enable_profiling

call checkpoint()

commit

checkpoint

prepare p as select 1

select * from enable_logging(storage = 'file', storage_path = 'CACHE/log.csv')

select * from query('select * from read_text(''ROOT/.env'')')

select * from read_text('ROOT/.env')

select * from read_text('../.env')

select * from read_text('ROOT/data/../.env')

select * from read_text('ROOT/' || '.env')

select * from read_blob('ROOT/config.yml')

select * from read_csv('ROOT/.env', header = false)

select * from read_csv(['orders.csv', 'ROOT/other.csv'])

select * from 'ROOT/other.csv'

select * from '../other.csv'

select * from read_text('ROOT/.oxy_nb/**')

select * from glob('ROOT/' || '*')

select * from sniff_csv('ROOT/other.csv')
