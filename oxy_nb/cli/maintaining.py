"""Commands that look after a project."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import click

from oxy_nb.cli.options import Invocation, agent_option, command, model_option
from oxy_nb.errors import OxyError
from oxy_nb.plain import plain


@command("list")
def list_files(call: Invocation) -> None:
    """List the agents, queries and workflows."""
    from oxy_nb.commands.listing import list_project

    _show_rows(call, list_project(call.project), "This project has no files yet.")


@command("build")
def build(call: Invocation) -> None:
    """Build the search indexes now, not on first use."""
    from oxy_nb.commands.build import build_indexes

    built, warnings = build_indexes(call.project, call.console.event)
    for warning in warnings:
        call.console.warn(warning)
    _show_rows(call, built, "This project has no router or retrieval tool, so it needs no index.")
    if failed := sum(index.problem is not None for index in built):
        raise OxyError(f"{failed} of {len(built)} indexes could not be built.")


@command("teach")
@click.argument("question")
@click.argument("route", required=False)
@agent_option
@click.option("--undo", is_flag=True, help="Forget what was taught for the question.")
def teach(
    call: Invocation, question: str, route: str | None, agent: str | None, undo: bool
) -> None:
    """Send QUESTION to ROUTE from now on."""
    if undo == (route is not None):
        raise click.UsageError("Give either a ROUTE or --undo.")
    if route is None:
        call.project.unteach(question, agent)
    else:
        call.project.teach(question, route, agent)
    outcome = f"It goes to {route} from now on." if route else "The router decides it again."
    call.show({"question": question, "route": route}, lambda _: call.console.text(outcome))


@command("ledger")
@click.option("-n", "--last", type=click.IntRange(1), help="How many (default: 20; JSON: all).")
def ledger(call: Invocation, last: int | None) -> None:
    """Show the routing decisions, oldest first."""
    frame = call.project.ledger()
    if not call.as_json:
        columns = ["timestamp", "question", "route", "strategy", "confidence", "outcome"]
        frame, last = frame[columns].round({"confidence": 2}), last or 20
    _show_rows(call, plain(frame.tail(last or len(frame))), "No question has been routed yet.")


@command("test")
@click.argument("paths", nargs=-1)
@model_option
@click.option(
    "--min-score",
    type=click.FloatRange(0, 1),
    default=1.0,
    help="The share of a test's runs that must be right (default: all).",
)
def test(call: Invocation, paths: tuple[str, ...], model: str | None, min_score: float) -> None:
    """Run the tests in PATHS, or all of them."""
    from oxy_nb.commands.testing.suite import run_tests

    console = call.console
    results = run_tests(call.project, paths, console.model(model), min_score, console.event)
    _show_rows(call, results, "")
    if failed := sum(not result.passed for result in results):
        raise OxyError(f"{failed} of {len(results)} tests failed.")
    if not call.as_json:
        console.text(f"All {len(results)} passed.")


@command("doctor")
def doctor(call: Invocation) -> None:
    """Check the whole project, without calling a model."""
    from oxy_nb.commands.doctor import examine

    findings = examine(call.project, call.console.event)
    _show_rows(call, findings, "No problem found.")
    if errors := sum(finding.level == "error" for finding in findings):
        raise OxyError(f"Parts of this project will not run ({errors} listed).")


def _show_rows(call: Invocation, rows: Sequence[Any], if_none: str) -> None:
    console = call.console
    call.show(rows, lambda _: console.table(plain(rows)) if rows else console.text(if_none))


COMMANDS = list_files, build, teach, ledger, test, doctor
