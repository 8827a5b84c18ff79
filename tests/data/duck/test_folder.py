import io
import os
import shutil

import pandas as pd
import pytest

from oxy_nb import Project
from oxy_nb.errors import DataError, QueryError

GERMAN = "Bericht\n\nid;amount\n1;12,50\n2;1.000,25\n"


def parquet(**columns):
    buffer = io.BytesIO()
    pd.DataFrame(columns).to_parquet(buffer)
    return buffer.getvalue()


def table_names(project):
    schema = project.resources.databases.schema(None, project.new_run())
    return [table.name for table in schema.tables]


def test_every_name_of_a_file_gives_the_same_clean_table(folder, root):
    project = folder({"Spare Parts.csv": GERMAN, "orders.csv": GERMAN, "2024 Café.csv": GERMAN})
    for name in [
        *("orders", "ORDERS", "orders_csv", "main.orders", "orders.csv", "'orders.csv'"),
        *('"orders.csv"', "'data/orders.csv'", "'./orders.csv'", f"'{root}/data/orders.csv'"),
        *("read_csv('orders.csv')", "read_csv_auto('data/orders.csv', header = true) as o"),
        *("spare_parts", "spare_parts_csv", "'Spare Parts.csv'", '"Spare Parts"'),
        *('"2024_café"', '"2024_cafe"', "_2024_cafe", "'ord*.csv'"),
    ]:
        assert project.sql(f"select sum(amount) as s from {name}").df.s[0] == 1012.75, name


def test_a_file_goes_by_its_stem_within_a_query(shop, rows):
    sql = "select orders.id, b.id from 'orders.csv' join orders_csv b on orders.id = b.id + 2"
    assert rows(shop.sql(sql)) == [[3, 1]]


def test_a_cte_hides_a_table_but_not_its_file(shop, rows):
    sql = (
        "with orders as (select id * 10 as id from 'orders.csv'), orders_csv as (select 7 as id), "
        "last as (select (select max(id) from orders), (select max(id) from orders_csv)) from last"
    )
    assert rows(shop.sql(sql)) == [[30, 7]]
    assert len(shop.sql("from (with orders as (select 1) from orders), orders o").df) == 3


def test_a_string_that_spells_a_file_stays_a_string(shop, rows):
    sql = """
        select 'orders.csv', trim('v' from 'orders.csv') from orders
        where 'a' is distinct from 'orders.csv' limit 1
    """
    assert rows(shop.sql(sql)) == [["orders.csv", "orders.cs"]]


def test_parquet_wins_a_stem_and_the_csv_keeps_its_other_names(folder, rows):
    project = folder({"t.csv": "n\n1\n", "t.parquet": parquet(n=[2]), "t.json": '[{"n": 3}]'})
    names = "t", "t_parquet", "'t.parquet'", "t_csv", "'t.csv'", "t_json"
    assert [rows(project.sql(f"from {name}"))[0][0] for name in names] == [2, 2, 2, 1, 1, 3]
    assert table_names(project) == project.sql("show tables").df.name.tolist() == ["t"]


def test_two_files_with_one_slug_are_both_tables(folder):
    project = folder({"a b.csv": "n\n1\n", "a-b.csv": "n\n2\n", "a_b.csv": "n\n3\n"})
    assert sorted(project.sql(f'from "{name}"').df.n[0] for name in table_names(project)) == [
        1,
        2,
        3,
    ]
    assert project.sql("from a_b").df.n[0] == 3


def test_globs_and_subfolders_are_read(folder, rows):
    project = folder(
        {"s_1.csv": "n\n1\n", "s_2.csv": "n;m\n2,5;x\n", "old/s.csv": "n\n4\n"}
        | {f"events/year={year}/part.parquet": parquet(n=[1]) for year in (2023, 2024)}
    )
    assert rows(project.sql("select sum(n) from 's_*.csv'")) == [[3.5]]
    assert rows(project.sql("select sum(n) from read_csv(['s_1.csv', 'old/s.csv'])")) == [[5]]
    assert rows(project.sql("select max(year) from 'events/**/*.parquet'")) == [[2024]]


def test_odd_characters_in_a_path_are_no_pattern(folder, rows):
    project = folder({"a [1].csv": "n\n1\n", "it's [2].parquet": parquet(n=[2])})
    assert rows(project.sql("from a_1 union all from it_s_2")) == [[1], [2]]


def test_a_changed_added_or_removed_file_is_seen(folder, root, rows):
    project = folder({"a.csv": "n\n1\n", "p.parquet": parquet(n=[1])})
    assert rows(project.sql("from a, p")) == [[1, 1]]
    for name, content in ("a.csv", b"m\n2\n"), ("p.parquet", parquet(m=[2])):
        before = (root / "data" / name).stat()
        (root / "data" / name).write_bytes(content)
        os.utime(root / "data" / name, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert rows(project.sql("select a.m, p.m from a, p")) == [[2, 2]]
    (root / "data/a.csv").rename(root / "data/b.csv")
    assert table_names(project) == ["b", "p"]
    with pytest.raises(QueryError, match="tables are: b, p"):
        project.sql("from a")


def test_the_schema_is_one_object_until_a_column_changes(shop, write):
    def schema():
        return shop.resources.databases.schema(None, shop.new_run())

    first = schema()
    assert schema() is first
    assert [(c.name, c.type) for c in first.tables[0].columns] == [
        ("id", "BIGINT"),
        ("country", "VARCHAR"),
        ("amount", "DOUBLE"),
    ]
    write({"data/orders.csv": "id\n1\n"})
    assert schema().fingerprint != first.fingerprint


@pytest.mark.parametrize("name", ["bad.parquet", "bad.json", "bad.xlsx", "bad.csv.gz", "bad.csv"])
def test_an_unreadable_file_blocks_no_other_table(folder, name):
    project = folder({"good.csv": "n\n1\n", name: b"PK\x03\x04\x00\x01\xff{"})
    assert project.sql("from good").warnings == []
    tables = project.sql("show tables")
    assert tables.df.name.tolist() == ["good"]
    assert tables.warnings[0].startswith(name)
    with pytest.raises(DataError, match=f"^{name}: "):
        project.sql("from bad")


def test_a_missing_folder_is_named(shop, root):
    shutil.rmtree(root / "data")
    with pytest.raises(DataError, match=r"data/: .*`dataset`"):
        shop.sql("from orders")


def test_the_folder_may_lie_outside_the_root(write, tmp_path):
    (tmp_path / "t.csv").write_text("n\n1\n")
    project = Project(write({"config.yml": "databases: [{name: d, type: duckdb, dataset: ..}]"}))
    assert project.sql("from t").df.n[0] == 1


def test_a_root_that_is_the_folder_shows_only_its_data(write, root, tmp_path):
    config = """
        defaults: {database: d, recordings: recordings}
        databases:
          - {name: d, type: duckdb, dataset: .}
          - {name: cloud, type: bigquery, key_path: key.json}
    """
    hidden = [".env", ".hidden.csv", "key.json", "recordings/r.json", ".oxy_nb/x.json", "notes.txt"]
    write({"config.yml": config, "t.csv": "n\n1\n"} | dict.fromkeys(hidden, '{"secret": 1}'))
    write({"account.json": '{"type": "service_account", "private_key": "secret"}'})
    (tmp_path / "outside.csv").write_text("secret\n1\n")
    (root / "env.csv").symlink_to(root / ".env")
    (root / "out.csv").symlink_to(tmp_path / "outside.csv")
    project = Project(root)
    assert table_names(project) == ["t"]
    for path in [*hidden, "config.yml", "env.csv", "out.csv", "account.json"]:
        for source in f"'{path}'", f"read_text('{path}')", f"read_text('{root}/' || '{path}')":
            with pytest.raises(QueryError):
                project.sql(f"from {source}")
    assert project.sql(
        "select parse_filename(filename) as f from read_text('**')"
    ).df.f.tolist() == ["t.csv"]
