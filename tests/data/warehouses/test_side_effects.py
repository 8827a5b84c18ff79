"""The guard refuses what a read-only transaction would let through."""

import pytest

from oxy_nb.data import guard
from oxy_nb.errors import QueryError, UnsafeQuery

REFUSED = {
    "postgres": [
        "select pg_terminate_backend(1)",
        "select PG_CATALOG.Pg_Cancel_Backend (1)",
        """select "set_config"('role', 'postgres', false)""",
        "select * from orders where id in (select nextval('s'))",
        "select lo_import('a')",
        "select lo_export(1, 'a')",
        "select lo_unlink(1)",
        "select pg_read_file/**/('a')",
        "select * from pg_ls_dir('.')",
        "select * from dblink('x', 'delete from t') as t(a int)",
        "select pg_advisory_lock(1)",
        "select pg_try_advisory_xact_lock(1)",
        "select query_to_xml('select 1', true, true, '')",
        "select * from ts_stat('select 1')",
        "explain analyze select pg_notify('a', 'b')",
        "explain analyze delete from orders",
        "select * from orders for update",
        "select * from orders for key share",
        "select * into copied from orders",
        "select U&\"pg\\005fread_file\"('a')",
        "select U&\"pg!005fread_file\" uescape '!' ('a')",
        "select 'a\\', pg_read_file('a') --'",
        "select E'\\'', pg_read_file('a') --'",
        "select 1 -- a\r, pg_read_file('a')",
        "select 1 /* /* */ ' */, pg_read_file('a') --'",
        # PostgreSQL calls a function of one argument that is written like a field.
        "select ('a'::text).pg_read_file",
        "select p.pg_terminate_backend from unnest(array[1]) as p",
    ],
    "redshift": ["select pg_terminate_backend(1)", "unload ('select 1') to 'a'"],
    "mysql": [
        "select load_file('a')",
        "select `LOAD_FILE`('a')",
        "select get_lock('a', 1)",
        "select release_all_locks()",
        "select next value for s",
        "select 1 /*! into outfile 'a' */",
        "select 1 /*!50000 , load_file('a') */",
        "select 1 /*M! , load_file('a') */",
        "select * from orders into outfile 'a'",
        "select id into dumpfile 'a' from orders",
        "select 1 into @a",
        "select @a := 1",
        "select * from orders for update",
        "select * from orders lock in share mode",
        "select 1--load_file('a')",
        "select 1 /* /* */, load_file('a') -- */",
        "select 1 # a\r'\n, load_file('a') -- '",
        "select '\\'', load_file('a') -- '",
        "select 1 {# , load_file('a') #}\n, load_file('a')",
        "set statement tx_read_only = 0 for delete from orders",
    ],
    "clickhouse": [
        "select * from url('a', CSV)",
        "select * from file('a')",
        "select file('a')",
        "select * from remote('a', db.t)",
        "select * from s3('a')",
        "describe table url('a')",
        "select 1 settings readonly = 0",
        "select 1 into outfile 'a'",
    ],
    "snowflake": [
        "select system$cancel_all_queries(1)",
        "select SYSTEM$ABORT_SESSION(1)",
        "select ids.nextval",
        "select * from table(to_query('select 1'))",
        "select identifier('system$abort_session')(1)",
    ],
    "bigquery": ["select * from external_query('a', 'b')", "export data options() as select 1"],
    "trino": ["select * from table(pg.system.query(query => 'delete from t returning 1'))"],
    "sqlite": ["select load_extension('a')", "attach 'a' as a", "vacuum into 'a'"],
    "duckdb": ["select * from md_run_job(1)"],
    "": ["select pg_read_file('a')", "select load_file('a')"],
}
ALLOWED = {
    "postgres": [
        "select l.lo_revenue, l.http_status, l.schedule, lower(l.name) from lineorder l",
        "select 'pg_terminate_backend(1)' as advice -- or nextval('s')",
        "select current_setting('timezone'), pg_size_pretty(pg_total_relation_size('orders'))",
        "select substring(name from 1 for 2), tags ?| array['a'] from orders",
    ],
    "mysql": ["select '/*! x */', replace(a, 'b', 'c'), `into` from t", "show tables"],
    "clickhouse": ["select url, file, domain(url), URLHash(url) from numbers(3), hits"],
    "snowflake": [
        "select v:a::int from t, lateral flatten(v) qualify rank() over (order by 1) = 1"
    ],
    "trino": ["select query from system.runtime.queries", "select * from unnest(sequence(1, 3))"],
}


def cases(by_dialect):
    return [(dialect, sql) for dialect, queries in by_dialect.items() for sql in queries]


@pytest.mark.parametrize(("dialect", "sql"), cases(REFUSED))
def test_a_side_effect_is_refused(dialect, sql):
    with pytest.raises(UnsafeQuery):
        guard.check(sql, dialect)


@pytest.mark.parametrize(("dialect", "sql"), cases(ALLOWED))
def test_a_look_alike_passes(dialect, sql):
    assert guard.check(sql, dialect) is None


@pytest.mark.warehouse
def test_an_administrators_login_cannot_write_a_file(server, open_project, tmp_path):
    target = tmp_path / "leak"
    sql = {
        "postgres": f"copy orders to '{target}'",
        "mysql": f"select * from orders into outfile '{target}'",
    }[server.type]
    with pytest.raises(QueryError, match="refused"):
        open_project(server.entry).sql(sql)
    assert not target.exists()
