"""Commands that make a project."""

from __future__ import annotations

import shlex
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from oxy_nb.cli.options import Invocation, command, model_option
from oxy_nb.errors import OxyError

if TYPE_CHECKING:
    from oxy_nb.commands.scaffold import Scaffold


@command("demo")
@click.argument("folder", required=False)
@model_option
@click.option("--open", "open_lab", is_flag=True, help="Open the tour in JupyterLab.")
def demo(call: Invocation, folder: str | None, model: str | None, open_lab: bool) -> None:
    """Write the demo project into FOLDER (default: demo)."""
    from oxy_nb.commands.demo import FIRST_NOTEBOOK, write_demo

    folder = folder or call.project_path or "demo"
    scaffold = write_demo(folder, model)
    if not open_lab:
        notebook = shlex.quote(str(Path(folder, FIRST_NOTEBOOK)))
        _report(call, scaffold, f"Next: jupyter lab {notebook}")
    elif find_spec("jupyterlab") is None:
        raise OxyError("JupyterLab is not installed. Install it with: pip install jupyterlab")
    else:
        _report(call, scaffold, "Starting JupyterLab.")
        lab = [sys.executable, "-m", "jupyterlab", "--allow-root", FIRST_NOTEBOOK]
        if subprocess.run(lab, cwd=scaffold.root).returncode:
            raise OxyError("JupyterLab stopped with an error; its own message is above.")


@command("init")
@click.argument("source", metavar="FOLDER_OR_DB")
@model_option
def init(call: Invocation, source: str, model: str | None) -> None:
    """Write a project here, around your own data."""
    from oxy_nb.commands.init import init_project

    scaffold = init_project(source, call.project_path or ".", model)
    _report(call, scaffold, 'Next, in that folder: oxy-nb doctor, then oxy-nb ask "a question"')


def _report(call: Invocation, scaffold: Scaffold, next_step: str) -> None:
    kept = f", and kept the {len(scaffold.kept)} that were there" if scaffold.kept else ""
    summary = f"Wrote {len(scaffold.written)} files in {scaffold.root}{kept}.\n{next_step}"
    call.show(scaffold, lambda _: call.console.text(summary))


COMMANDS = demo, init
