"""What `%oxy`, `%%oxy sql` and `%route` do."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from oxy_nb import cli
from oxy_nb.errors import ProjectError
from oxy_nb.events import Progress
from oxy_nb.notebook import lines
from oxy_nb.notebook.console import NotebookConsole
from oxy_nb.notebook.question import frames
from oxy_nb.notebook.view import AnswerView
from oxy_nb.notebook.workspace import Workspace
from oxy_nb.results import Answer, Decision

if TYPE_CHECKING:
    from oxy_nb.project import Listener
    from oxy_nb.run import Run

OWN_COMMANDS = """\
In a notebook, also:
  use [PATH]   Open the project at PATH, or name the open one.
  model [M]    Use this model in every cell, until `%oxy model --reset`."""


def run_command(workspace: Workspace, words: Sequence[str]) -> None:
    with NotebookConsole(workspace) as console:
        match words:
            case ["use" | "model", "--help" | "-h"]:
                console.text(OWN_COMMANDS)
            case ["use", *path]:
                console.text(_use(workspace, " ".join(path)))
            case ["model", *name]:
                console.text(_model(workspace, " ".join(name)))
            case _:
                cli.invoke(words, console)
                if list(words) in ([], ["--help"], ["-h"]):
                    console.text(OWN_COMMANDS)


def run_sql(workspace: Workspace, line: str, sql: str, names: Mapping[str, Any]) -> None:
    flags = lines.SQL_FLAGS.parse_args(lines.words(line, names))
    if not sql.strip():
        raise ProjectError("The cell has no SQL. Write it on the lines below `%%oxy sql`.")
    project, data = workspace.project, frames(flags.data, names)
    values = {name: lines.look_up(name, names) for name in lines.PLACEHOLDER.findall(sql)}

    def query(run: Run) -> Answer:
        databases = project.resources.databases
        bound = databases.bind(sql, values, flags.database, run) if values else sql
        return databases.query(bound, flags.database, run)

    def work(listener: Listener) -> Answer:
        return project.complete(project.new_run(listener, data=data), query)

    answer = AnswerView(workspace.new_output(), project, workspace.settings.page_size).show(work)
    if flags.out:
        workspace.shell.user_ns[flags.out] = answer


def inspect_route(workspace: Workspace, router: str | None, question: str) -> Decision | None:
    project = workspace.project
    router = project.find_router(router)
    with NotebookConsole(workspace) as console:
        if not question:
            console.routes(router)
            return None
        console.event(Progress("Choosing a route"))
        decision = project.route(
            question,
            router,
            session=workspace.session,
            turn=workspace.cells.next_turn(),
            model=workspace.settings.model,
            on_event=console.event,
        )
        console.decision(decision)
        return decision


def _use(workspace: Workspace, path: str) -> str:
    project = workspace.use(path) if path else workspace.project
    if project.files.has_config:
        return f"Using the project in {project.root.name}/."
    return (
        f"There is no config.yml in or above {project.root.name}/, so the built-in analyst answers "
        "about the frames of `%%agent -d`. `%oxy init FOLDER_OR_DB` writes a project."
    )


def _model(workspace: Workspace, name: str) -> str:
    if name == "--reset":
        workspace.settings.model = None
    elif name:
        project = workspace.project
        project.resources.models.resolve(name, project.new_run())
        workspace.settings.model = name
    if chosen := workspace.settings.model:
        return f"Every cell uses the model {chosen}, until `%oxy model --reset`."
    return "Each agent uses its own model. `%oxy model M` sets one for every cell."
