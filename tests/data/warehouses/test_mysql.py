from datetime import timedelta

import pytest

from oxy_nb.errors import QueryError, UnsafeQuery
from oxy_nb.run import Run

pytestmark = pytest.mark.warehouse


def with_session(server, settings):
    """An entry whose connections start as they would on a server with these settings."""
    return {"type": "sqlalchemy", "url": f"{server.url('mysql')}?init_command=set {settings}"}


def test_values_of_every_kind_arrive_unchanged(mysql, unguarded):
    sql = """select 18446744073709551615 as big, cast('-100:00:00' as time) as span,
             x'00ff' as raw, '01234' as code"""
    assert unguarded(mysql.entry).fetch(sql, Run()).to_pylist() == [
        {"big": 2**64 - 1, "span": timedelta(hours=-100), "raw": b"\x00\xff", "code": "01234"}
    ]


def test_the_servers_own_limits_cut_nothing(mysql, unguarded):
    warehouse = unguarded(with_session(mysql, "sql_select_limit = 1, group_concat_max_len = 4"))
    assert warehouse.fetch("select * from orders", Run()).num_rows == 3
    joined = warehouse.fetch("select group_concat(id order by id) as ids from orders", Run())
    assert joined["ids"].to_pylist() == ["1,2,3"]


def test_a_result_that_the_server_cut_short_is_refused(mysql, unguarded):
    sql = """with recursive n (i) as (select 1 union all select i + 1 from n where i < 5000)
             select count(*) from n"""
    with pytest.raises(QueryError, match="cut this result short"):
        unguarded(mysql.entry).fetch(sql, Run())


def test_a_sum_of_text_carries_the_servers_warning(mysql, unguarded):
    run = Run()
    unguarded(mysql.entry).fetch("select sum(country) from customers", run)
    assert "Truncated incorrect" in run.warnings[0]


def test_strings_end_where_the_guard_thinks_in_any_sql_mode(mysql, unguarded):
    warehouse = unguarded(with_session(mysql, "sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES'"))
    table = warehouse.fetch("""select 'a\\'b' as t, "id" from orders where id = 1""", Run())
    assert table.to_pylist() == [{"t": "a'b", "id": 1}]
    with pytest.raises(UnsafeQuery, match="ANSI_QUOTES"):
        warehouse.fetch('select 1 as "a\\", 2 as "b"', Run())


def test_a_zone_that_the_server_lacks_is_pointed_out(mysql, unguarded):
    run = Run()
    unguarded(mysql.entry, time_zone="Asia/Tokyo").fetch("select 1", run)
    assert "+09:00 all year" in run.warnings[0]
