import pytest

from oxy_nb.errors import ProjectError

REVENUE = "queries/revenue_by_month.sql"
STOCK = "/*\noxy: {embed: stock levels}\n*/ select 1"


@pytest.mark.parametrize(
    "files, route, reported",
    [
        ({}, "reports/*.sql", "matches no file"),
        ({}, "../*.sql", "out of the project"),
        ({"x.sql": "select 1"}, "x.sql", "nothing to match on"),
        ({"x.sql": "/*\noxy: {embed: [a}\n*/"}, "x.sql", "x.sql:2"),
        ({"x.sql": "/*\noxy: {embed: a, database: shoq}\n*/ select 1"}, "x.sql", "mean `shop`"),
        ({"x.agent.yml": "description: no prompt"}, "x.agent.yml", "left out"),
        ({"x.md": "notes"}, "x.md", "must be a .sql"),
        ({}, {"src": "billing.agent.yml", "patterns": ["("]}, "no regular expression"),
    ],
)
def test_a_faulty_route_is_reported_and_blocks_no_other(routed, files, route, reported):
    decision = routed(files, routes=[route, "queries/*.sql"]).route("revenue by month")
    assert decision.route == REVENUE
    assert [warning for warning in decision.warnings if reported in warning]


def test_a_sound_project_has_no_warnings_even_if_a_glob_covers_the_router(routed):
    project = routed({"saved/.gitkeep": ""}, routes=["*.agent.yml", "saved/*.sql"])
    project.teach("hello", "billing.agent.yml")
    run = project.new_run()
    routes = [route.path for route in project.routers.routes("main.agent.yml", run)]
    assert routes == ["billing.agent.yml", "general.agent.yml", "weather.agent.yml"]
    assert run.warnings == []


def test_the_examples_file_is_no_route(routed):
    project = routed(routes=["*.yml"])
    project.teach("hello", "billing.agent.yml")
    assert not [w for w in project.route("hello").warnings if "examples" in w]


@pytest.mark.parametrize("fallback", ["missing.agent.yml", REVENUE, "*.agent.yml"])
def test_an_unusable_fallback_is_reported(routed, fallback):
    decision = routed(route_fallback=fallback).route("who wrote Hamlet")
    assert decision.route is None
    assert "route_fallback" in decision.warnings[0]


def test_an_unknown_strategy_is_an_error_with_its_line(routed):
    with pytest.raises(ProjectError, match=r"main.agent.yml:\d+.*Did you mean `semantic`"):
        routed(strategies=["sematic"]).route("revenue by month")


@pytest.mark.parametrize("glob", ["queries/**/*.sql", "queries/**", "**/*.sql"])
def test_added_edited_and_deleted_routes_count_from_the_next_question(
    routed, write, root, monkeypatch, glob
):
    monkeypatch.setattr("oxy_nb.routing.watch.SETTLING_NANOSECONDS", 0)
    project = routed({"queries/deep/er/x.sql": "select 1"}, routes=[glob])
    for _ in range(2):
        assert project.route("stock levels").strategy == "fallback"
    write({"queries/deep/er/stock.sql": STOCK})
    assert project.route("stock levels").route == "queries/deep/er/stock.sql"
    write({"queries/deep/er/stock.sql": STOCK.replace("stock", "noise")})
    assert project.route("stock levels").strategy == "fallback"
    (root / "queries/deep/er/stock.sql").unlink()
    assert project.route("noise levels").strategy == "fallback"
