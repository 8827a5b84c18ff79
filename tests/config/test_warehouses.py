import pytest

from oxy_nb.config.root import Config
from oxy_nb.errors import ProjectError

LOGIN = 'host: h, port: "1", user: u, password: p, password_var: P, database: d'
TWINS = "host_var: H, port_var: N, user_var: U, password_var: P, database_var: D"
SNOWFLAKE = "type: snowflake, account: a, username: u, warehouse: w, database: d, role: r"


def load(entry):
    return Config.from_text(f"databases:\n  - {{name: dw, {entry}}}", "config.yml")


@pytest.mark.parametrize(
    "entry",
    [
        *(
            f"type: {kind}, {fields}"
            for kind in ("postgres", "redshift", "mysql", "clickhouse")
            for fields in (LOGIN, TWINS)
        ),
        "type: postgres, port: 5432, password: 1234, host: null",
        "type: clickhouse, role: r, settings_prefix: SQL_, filters: {a: {type: string}}",
        "type: clickhouse, schemas: {sales: ['order_*'], hr: null, web: visits}",
        f"{SNOWFLAKE}, password_var: P, password: p, schema: s, datasets: {{s: ['*']}}",
        f"{SNOWFLAKE}, private_key_path: k.p8",
        f"{SNOWFLAKE}, browser_timeout_secs: 60, cache_dir: .cache",
        "type: bigquery, key_path: k.json, dataset: d, dry_run_limit: 1000000",
        "type: bigquery, key_path_var: K, datasets: {d: ['*']}, dry_run_limit: 10GB",
        "type: motherduck, token_var: T, database: d, schemas: {main: ['*']}",
        "type: sqlalchemy, url_var: U, schemas: {main: ['*']}",
        "type: domo, instance: i, developer_token_var: T, dataset_id: 7",
        "type: airhouse_managed",
    ],
)
def test_oxys_entries_load_without_a_warning(entry):
    config = load(entry)
    assert (config.database("dw").name, config.warnings) == ("dw", [])


@pytest.mark.parametrize(("key", "meant"), [("username", "user"), ("pasword_var", "password_var")])
def test_a_key_that_the_type_does_not_read_warns(key, meant):
    assert load(f"type: postgres, {key}: x").warnings == [
        f"config.yml:2: Unknown key `{key}` is ignored. Did you mean `{meant}`?"
    ]


def test_bigquerys_dataset_wins_over_datasets():
    database = load("type: bigquery, dataset: a, datasets: {b: ['*']}").database("dw")
    assert database.discovery == {"a": ["*"]}


def test_a_password_is_in_no_repr_or_error():
    assert "hunter2" not in repr(load("type: mysql, password: hunter2, url: 'x://u:hunter2@h'"))
    with pytest.raises(ProjectError, match="password") as caught:
        load("type: mysql, password: [hunter2]")
    assert "hunter2" not in str(caught.value)
