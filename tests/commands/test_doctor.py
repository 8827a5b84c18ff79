import shutil

import pytest

from oxy_nb import Project
from oxy_nb.commands.bundled import bundled
from oxy_nb.commands.doctor import examine

SOUND = {
    "data/sales.csv": "bike,sold\nAero,5\n",
    "a.agent.yml": "model: scripted\ndescription: Helps\nprompt: Help.\n",
}


def query(sql, variables="{}"):
    return f"/*\noxy: {{database: db, embed: x, variables: {variables}}}\n*/\n{sql}"


def task(text):
    return f"variables: {{n: {{type: integer}}}}\ntasks:\n  - {{name: t, {text}}}"


@pytest.fixture
def doctor(write, model):
    def doctor(contents):
        config = f"databases: [{{name: db, type: duckdb, dataset: data}}]\nmodels: [{model.config}]"
        root = write({"config.yml": config, **SOUND, **contents})
        return examine(Project(root), lambda event: None)

    return doctor


@pytest.mark.parametrize("example", ["shop", "workflows"])
def test_the_examples_are_sound(tmp_path, example):
    root = shutil.copytree(bundled(f"examples/{example}"), tmp_path / example)
    assert examine(Project(root), lambda event: None) == []


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        ("q.sql", query("select gone from sales"), "gone"),
        ("q.sql", query("select gone from sales where bike = {{ b }}", "{b: {}}"), "gone"),
        ("q.sql", query("select {{ b }}", "{b: {values_from: sales.gone}}"), "sales.gone"),
        ("q.sql", query("select {{ n }}", "{n: {type: integer, default: ten}}"), "default of `n`"),
        ("q.sql", query("delete from sales"), "read"),
        ("b.agent.yml", "model: scriptd\nprompt: x", "scriptd"),
        ("b.agent.yml", "prompt: '{% if %}'", "template failed"),
        ("b.agent.yml", "prompt: x\nanonymize: {type: flash_text}", "share_with_model"),
        ("b.agent.yml", "prompt: x\ntools: [{type: execute_sql, database: gone}]", "gone"),
        ("b.agent.yml", "prompt: x\ntools: [{type: semantic_query}]", "semantic_query"),
        ("b.agent.yml", "routes: [a.agent.yml]\nroute_fallback: gone.agent.yml", "gone.agent"),
        ("w.workflow.yml", task("type: agent, agent_ref: gone.agent.yml, prompt: x"), "gone"),
        ("w.workflow.yml", task("type: looker_query"), "looker_query"),
        (
            "w.workflow.yml",
            task("type: execute_sql, database: db, sql_query: 'from gone limit {{ n }}'"),
            "gone",
        ),
        ("a.agent.test.yml", "cases: [{prompt: x, expected_route: gone.sql}]", "gone.sql"),
        ("v.view.yml", "name: v", "view"),
        ("s.sem.yml", "table: t", "`database` is missing"),
    ],
)
def test_what_will_not_run_is_listed(doctor, model, path, text, cause):
    errors = [finding for finding in doctor({path: text}) if finding.level == "error"]
    assert {error.file for error in errors} == {path}
    assert any(cause in error.problem for error in errors)
    assert model.requests == []


def test_a_missing_key_is_named(doctor):
    [finding] = doctor(
        {"config.yml": "models: [{name: scripted, vendor: openai, model_ref: m, key_var: MY_KEY}]"}
    )
    assert finding.level == "error" and "MY_KEY" in finding.problem


def test_a_name_that_nothing_defines_is_a_warning(doctor):
    [finding] = doctor({"w.workflow.yml": task("type: formatter, template: '{{ nn }}'")})
    assert finding.level == "warning" and "Did you mean `n`?" in finding.problem
