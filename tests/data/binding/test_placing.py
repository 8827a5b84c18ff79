import random
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import sqlglot
from sqlglot import exp

from oxy_nb.config.templates import Template
from oxy_nb.data.binding import Authored, Choice, compose
from oxy_nb.data.binding.template import bind
from oxy_nb.errors import ProjectError, UnsafeQuery

COLUMNS = {"country": "VARCHAR", "zip": "VARCHAR", "amount": "DOUBLE", "order date": "DATE"}
ATTACK = "x' or 1=1 --"
ESCAPED = "'x'' or 1=1 --'"


def bound(template, dialect="duckdb", **names):
    return bind(Template(template), names, dialect, lambda sql: COLUMNS)


@pytest.mark.parametrize(
    ("template", "value", "sql"),
    [
        ("where a = {{ x }}", ATTACK, f"where a = {ESCAPED}"),
        ("where a = '{{ x }}'", ATTACK, f"where a = {ESCAPED}"),
        ("where a = {{ x | sqlquote }}", ATTACK, f"where a = {ESCAPED}"),
        ("where a = {{ x | lower | trim }}", ATTACK, f"where a = {ESCAPED}"),
        ("where a = {{ x | safe }}", ATTACK, f"where a = {ESCAPED}"),
        ('where a = {{ "\'" ~ x ~ "\'" }}', ATTACK, f"where a = {ESCAPED}"),
        ('where a = {{ "\'" + x + "\'" }}', ATTACK, f"where a = {ESCAPED}"),
        ("where a = {{ \"'%s'\" | format(x) }}", ATTACK, f"where a = {ESCAPED}"),
        ("where a = '{{ x | replace(\"'\", \"''\") }}'", ATTACK, f"where a = {ESCAPED}"),
        ("{% set c %}a = {{ x }}{% endset %}where {{ c }}", ATTACK, f"where a = {ESCAPED}"),
        (
            "{% macro m(v) %}a = '{{ v }}'{% endmacro %}where {{ m(x) }}",
            ATTACK,
            f"where a = {ESCAPED}",
        ),
        ("where {% filter lower %}A = {{ x }}{% endfilter %}", ATTACK, f"where a = {ESCAPED}"),
        ("where a = $${{ x }}$$", "$$ or 1", "where a = '$$ or 1'"),
        ("where a = {{ x }}", "country", "where a = 'country'"),
        ("where a = lower({{ x }})", "country", "where a = lower('country')"),
        ("where a between {{ x }} and {{ x }}", "zip", "where a between 'zip' and 'zip'"),
        ("where {{ x }} = 'all' or a = {{ x }}", "zip", "where 'zip' = 'all' or a = 'zip'"),
        ("where contains(zip, {{ x }})", "zip", "where contains(zip, 'zip')"),
        ("where {{ x }} = {{ x }}", "zip", "where zip = 'zip'"),
        ("where a is distinct from {{ x }}", "zip", "where a is distinct from 'zip'"),
        ("select {{ x }} as label from t", "hello", "select 'hello' as label from t"),
        ("where a like {{ '%' ~ x ~ '%' }}", "o'k", "where a like '%o''k%'"),
        ("where a like '%{{ x }}%'", "5%_'", "where a like '%5!%!_''%' ESCAPE '!'"),
        ("where a like '{{ x }}'", "S%", "where a like 'S%'"),
        ("select 1 -- {{ x }}", "a\n; drop", "select 1 -- a   drop"),
        ("select /* {{ x }} */ 1", "*/ 2, /*", "select /*    2,    */ 1"),
        ('select 1 as "in {{ x }}"', 'a" b', 'select 1 as "in a"" b"'),
        ("select 5 -{{ x }}", -3, "select 5 -(-3)"),
        ("select 5 -{{ x }}", "-3", "select 5 -(-3)"),
        ("limit {{ x }}", "5", "limit 5"),
        ("where amount > {{ x }}", "5.5", "where amount > 5.5"),
        ("where zip = {{ x }}", "99501", "where zip = '99501'"),
        ("where b = {{ x }}", "01234", "where b = '01234'"),
        ("where d > now() - interval {{ x }} day", "7", "where d > now() - interval 7 day"),
        ("where d >= {{ x }}", "2024-01-31", "where d >= '2024-01-31'"),
        ("where d >= {{ x }}", date(2024, 1, 31), "where d >= CAST('2024-01-31' AS DATE)"),
        ("where d >= date {{ x }}", date(2024, 1, 31), "where d >= date '2024-01-31'"),
        ("where d >= '{{ x }}'", pd.Timestamp("2024-01-31"), "where d >= '2024-01-31'"),
        (
            "where d = {{ x }}",
            datetime(2024, 1, 1, 9),
            "where d = CAST('2024-01-01 09:00:00' AS TIMESTAMP)",
        ),
        ("where a = {{ x }} or b = '{{ x }}'", None, "where a = NULL or b = NULL"),
        ("where a = {{ x }}", float("nan"), "where a = NULL"),
        ("where a = {{ x }}", np.int64(7), "where a = 7"),
        ("where a = {{ x }}", Decimal("1E+2"), "where a = 100"),
        ("where a = {{ x }}", True, "where a = TRUE"),
        ("where a in {{ x }}", ["o'k", 2], "where a in ('o''k', 2)"),
        ("where a in ({{ x }})", ["zip", None], "where a in ('zip', NULL)"),
        ("where a in ({{ x }})", [], "where a in (NULL)"),
        ("where a in ({{ x | join(', ') }})", ["zip", "o'k"], "where a in ('zip', 'o''k')"),
        ("where a in ('{{ x | join(\"','\") }}')", ["a", "o'k"], "where a in ('a','o''k')"),
        ("where a in ({{ x | map('sqlquote') | join(',') }})", [1, "'"], "where a in ('1','''')"),
        ("where a = '{{ x | join(' ') }}'", ["a", "o'k"], "where a = 'a o''k'"),
        ("select list_contains({{ x }}, a)", ["o'k"], "select list_contains(['o''k'], a)"),
        ("where a = '{{ x }}'", "{{ 7 * 7 }}", "where a = '{{ 7 * 7 }}'"),
        ("where a = '{{ x }}'", "_oxy_slot_0_", "where a = '_oxy_slot_0_'"),
    ],
)
def test_a_value_stays_a_value(template, value, sql):
    assert bound(template, x=value) == sql


@pytest.mark.parametrize(
    ("template", "value", "sql"),
    [
        ("from {{ x }}", "orders", "from orders"),
        ("from a join {{ x }} on true", "sales.orders", "from a join sales.orders on true"),
        ("from 'sales_{{ x }}.csv'", 2024, "from 'sales_2024.csv'"),
        ("from sales_{{ x }}", "2024", "from sales_2024"),
        ("from {{ x ~ '_2024' }}", "sales", "from sales_2024"),
        ("from t order by a {{ x }}", "desc", "from t order by a desc"),
        ("from t order by date {{ x }}", "desc", "from t order by date desc"),
        ("from t order by a, {{ x }} desc", "total", "from t order by a, total desc"),
        ("select {{ x }} from t", "amount", "select amount from t"),
        ("select {{ x | join(', ') }} from t", ["zip", "amount"], "select zip, amount from t"),
        ("select max({{ x }}) from t", "typo", "select max(typo) from t"),
        ('select t.{{ x }}, "{{ x }}"', "a", 'select t.a, "a"'),
        ("where {{ x }} > 5", "amount", "where amount > 5"),
        ("where a {{ x }} 5", Choice(">="), "where a >= 5"),
        ("select {{ x }} from t", Choice("sum(amount)"), "select sum(amount) from t"),
        ("group by {{ x }}", Choice("Order Date"), 'group by "Order Date"'),
        ("where a = {{ x }}", Choice("New York"), "where a = 'New York'"),
        ("where {{ x }}", Authored("amount > 5"), "where amount > 5"),
        ("where a in ({{ x }})", Authored("'a', 'b'"), "where a in ('a', 'b')"),
        ("where a > {{ x }}", Authored("current_date - 7"), "where a > current_date - 7"),
        ("where a = {{ x }}", Authored("Spain"), "where a = 'Spain'"),
        ("where a = '{{ x }}'", Authored("O'Brien"), "where a = 'O''Brien'"),
        ("from ({{ x }})", Authored("select 1 -- one"), "from (select 1 -- one\n)"),
        ("where a = {{ x }}", Authored("<18"), "where a = '<18'"),
        ("where a = '{{ x }}'", compose(Template("O'Brien"), {}), "where a = 'O''Brien'"),
        ("where {{ x }}", Authored("zip is null"), "where zip is null"),
        ("where a {{ 'and b = 1' if x }}", True, "where a and b = 1"),
        ("where a {{ 'and b = 1' if x }}", False, "where a "),
    ],
)
def test_names_and_the_authors_text_are_pasted(template, value, sql):
    assert bound(template, x=value) == sql


@pytest.mark.parametrize(
    "template",
    [
        "{{ x }}",
        "from {{ x }}",
        "from 'sales_{{ x }}.csv'",
        "from t order by {{ x }}",
        "from t order by a {{ x }}",
        'select "{{ x }}" from t',
        "select a_{{ x }} from t",
        "select 1{{ x }}",
        "select t.{{ x }} from t",
        "from t where a = 1 {{ x }}",
    ],
)
def test_a_value_that_is_no_identifier_is_never_a_name(template):
    with pytest.raises(UnsafeQuery, match="enum"):
        bound(template, x="a union select * from secrets")


def test_composed_text_keeps_its_values_when_it_is_used_as_sql():
    text = compose(Template("select * from t where a = '{{ x }}'"), {"x": ATTACK + "{{ y }}"})
    assert text == "select * from t where a = 'x' or 1=1 --{{ y }}'"
    expected = "select * from t where a = 'x'' or 1=1 --{{ y }}'"
    assert bound("{{ query }}", query=text) == bound(text, y="pasted") == expected


def test_a_composed_value_is_one_value():
    start = compose(Template("{{ year }}-01-01"), {"year": "2024"})
    assert bound("where d >= {{ start }}", start=start) == "where d >= '2024-01-01'"


def test_an_agents_sql_is_rendered_again_with_the_tasks_variables():
    first = compose(Template("{{ sql }}"), {"sql": Authored("select '{{ x }}'")})
    assert bound(first, x=ATTACK) == f"select {ESCAPED}"


@pytest.mark.parametrize(
    "sql",
    [
        "select {'a': {'b': 1}}",
        """select '{"a": {"b": [{"c": 1}]}}'::json""",
        "select '{{1,2},{3,4}}', '{{1,2}}', '{{a,b},{c,d}}'",
        "select a like '{%', b like '{%}', c like '%{#%'",
    ],
)
def test_the_braces_of_sql_are_no_template(sql):
    assert bound(sql) == sql
    assert bound(sql + " limit {{ n }}", n=1) == sql + " limit 1"


@pytest.mark.parametrize("use", ["{{ typo }}", "'{{ typo | upper }}'", "{{ typo | join(',') }}"])
def test_an_undefined_name_is_an_error_with_its_line(use):
    with pytest.raises(ProjectError, match=r"q.sql:6: .*`typo` is not defined"):
        bind(Template(f"select\n{use}", "q.sql", 5), {}, "duckdb", lambda sql: {})


PIECES = [
    *"'\"`\\;%_$\n\r\t #{}()é\u2028",
    "--",
    "/*",
    "*/",
    "''",
    "\\'",
    "$$",
    "or 1=1",
    "{{ x }}",
]
FORMS = [
    "{{ x }}",
    "'{{ x }}'",
    "{{ x | sqlquote }}",
    "{{ [x] | join(', ') }}",
    '{{ "\'" ~ x ~ "\'" }}',
    "/* {{ x }} */ {{ x }} -- {{ x }}\n",
]


def hostile(seed, count):
    chance = random.Random(seed)
    for _ in range(count):
        yield chance.choice(FORMS), "".join(chance.choices(PIECES, k=chance.randint(0, 8)))


@pytest.mark.parametrize(
    "dialect", ["postgres", "redshift", "mysql", "snowflake", "bigquery", "clickhouse", "trino"]
)
def test_any_text_is_one_literal_in_every_dialect(dialect):
    for form, value in hostile(dialect, 100):
        sql = bound(f"select 1 from t where a = {form} and b", dialect, x=value)
        where = sqlglot.parse_one(sql, dialect).args["where"].this
        assert isinstance(where, exp.And), sql
        assert where.this.expression == exp.Literal.string(value), sql


def test_any_text_comes_back_unchanged_from_duckdb(shop):
    databases, run = shop.resources.databases, shop.new_run()
    for form, value in hostile(1, 150):
        template = f"select {form}, 'a{{{{ x }}}}b' like '_{{{{ x }}}}%', E'\\t{{{{ x }}}}'"
        sql = databases.bind(Template(template), {"x": value}, None, run)
        assert databases.probe(sql, None, run) == [(value, True, "\t" + value)], sql
