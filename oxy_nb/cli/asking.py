"""Commands that answer, or show how they would."""

from __future__ import annotations

import click

from oxy_nb.cli.options import Invocation, agent_option, command, fresh_option, model_option
from oxy_nb.errors import NoRoute


@command("ask")
@click.argument("question", nargs=-1, required=True)
@agent_option
@model_option
@click.option("--route", metavar="PATH", help="Run this route, whatever the router would choose.")
@fresh_option
def ask(
    call: Invocation,
    question: tuple[str, ...],
    agent: str | None,
    model: str | None,
    route: str | None,
    fresh: bool,
) -> None:
    """Answer a question."""
    console = call.console
    try:
        answer = call.project.ask(
            " ".join(question),
            agent,
            model=console.model(model),
            route=route,
            fresh=fresh,
            on_event=console.event,
        )
    except NoRoute as error:
        call.show(error.decision, console.decision)
        raise
    call.show(answer, console.answer)


@command("route")
@click.argument("question", nargs=-1, required=True)
@agent_option
@model_option
def route(
    call: Invocation, question: tuple[str, ...], agent: str | None, model: str | None
) -> None:
    """Show where a question would go, and why."""
    console = call.console
    decision = call.project.route(
        " ".join(question), agent, model=console.model(model), on_event=console.event
    )
    call.show(decision, console.decision)


@command("run")
@click.argument("path")
@click.option("-v", "--var", "pairs", multiple=True, metavar="NAME=VALUE", help="Set a variable.")
@model_option
@fresh_option
def run(
    call: Invocation, path: str, pairs: tuple[str, ...], model: str | None, fresh: bool
) -> None:
    """Run a SQL file or a workflow."""
    if bare := [pair for pair in pairs if "=" not in pair]:
        raise click.BadParameter(f"write {bare[0]}=VALUE.", param_hint="--var")
    console, variables = call.console, dict(pair.split("=", 1) for pair in pairs)
    answer = call.project.run(
        path, variables, model=console.model(model), fresh=fresh, on_event=console.event
    )
    call.show(answer, console.answer)


@command("sql")
@click.argument("query")
@click.option("-d", "--database", help="A name from config.yml.")
def sql(call: Invocation, query: str, database: str | None) -> None:
    """Run one read-only statement."""
    call.show(call.project.sql(query, database, on_event=call.console.event), call.console.answer)


@command("prompt")
@click.argument("agent", required=False)
@click.argument("question", nargs=-1)
def prompt(call: Invocation, agent: str | None, question: tuple[str, ...]) -> None:
    """Show an agent's instructions as they are sent."""
    rendered = call.project.render_prompt(agent, " ".join(question))
    for warning in rendered.warnings:
        call.console.warn(warning)
    result = {"prompt": rendered.text, "warnings": rendered.warnings}
    call.show(result, lambda _: call.console.text(rendered.text))


COMMANDS = ask, route, run, sql, prompt
