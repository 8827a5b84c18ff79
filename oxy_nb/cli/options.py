"""The command group, and the options that its commands share."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import click

from oxy_nb import __version__
from oxy_nb.cli.console import Console
from oxy_nb.plain import plain

if TYPE_CHECKING:
    from oxy_nb.project import Project

T = TypeVar("T")


@dataclass
class Invocation:
    console: Console
    project_path: str | None = None
    as_json: bool = False

    @property
    def project(self) -> Project:
        return self.console.project(self.project_path)

    def show(self, result: T, display: Callable[[T], None]) -> None:
        if self.as_json:
            self.console.text(json.dumps(plain(result), indent=2))
        else:
            display(result)


def _stored_as(field: str) -> dict[str, Any]:
    """Settings for an option that may stand before or after the command's name."""

    def store(context: click.Context, option: click.Parameter, value: Any) -> None:
        if value:
            setattr(context.obj, field, value)

    return {"callback": store, "expose_value": False}


project_option = click.option(
    "--project",
    metavar="PATH",
    help="The project's folder, if not the current one.",
    **_stored_as("project_path"),
)
json_option = click.option("--json", is_flag=True, help="Print JSON.", **_stored_as("as_json"))
agent_option = click.option("-a", "--agent", help="The name or path of an agent or router.")
model_option = click.option("--model", help="A name from config.yml, or vendor:model_ref.")
fresh_option = click.option("--fresh", is_flag=True, help="Use no recording and no cache.")


def command(name: str) -> Callable[[Callable[..., None]], click.Command]:
    """A command that takes `--project` and `--json`, and is given the `Invocation`."""

    def decorate(function: Callable[..., None]) -> click.Command:
        return json_option(project_option(click.command(name)(click.pass_obj(function))))

    return decorate


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__)
@project_option
@json_option
def commands() -> None:
    """Ask questions of your data: a verified query where one fits, and else an agent."""
