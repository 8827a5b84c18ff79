"""Running another file of the project as a tool."""

from __future__ import annotations

from dataclasses import replace

from oxy_nb.agent.tools.sharing import failure
from oxy_nb.agent.tools.tool import ToolContext
from oxy_nb.config.kinds import Kind, kind_of
from oxy_nb.config.section import did_you_mean
from oxy_nb.config.tools import ToolConfig
from oxy_nb.errors import ModelError, NoRoute, ProjectError, QueryError, ToolError
from oxy_nb.events import Decided, Event, TextStreamed
from oxy_nb.results import Answer
from oxy_nb.run import Call, Run


def referenced(config: ToolConfig, key: str, kind: Kind, context: ToolContext) -> str:
    """The path in the tool's `key`, which must lead to a file of this kind."""
    files, written = context.resources.files, getattr(config, key)
    try:
        path = files.relative(written)
    except ProjectError as error:
        raise config.error(f"`{key}`: {error}", key) from None
    if kind_of(path) != kind or not files.path(path).is_file():
        advice = did_you_mean(path, files.discover(kind)) or " Give its path from the root."
        raise config.error(f"There is no {kind} file `{written}`.{advice}", key)
    return path


def delegate(call: Call, context: ToolContext, run: Run) -> Answer:
    """Run a file outside the conversation. Its prose is for the model that called it."""

    def listener(event: Event) -> None:
        if not isinstance(event, TextStreamed | Decided):
            run.emit(event)

    try:
        answer = replace(run, listener=listener, session=None, history=()).call(call)
    except NoRoute:
        raise ToolError(f"{call.path} has no route for this question.") from None
    except (ModelError, QueryError, ToolError) as error:
        run.warn(f"{call.path} failed as a tool: {error}")
        raise failure(f"{call.path} failed", str(error), context.resources.files.defaults) from None
    run.warn(*answer.warnings)
    # A model chose this call, so no person stands behind the result.
    return replace(answer, verified=False, decision=None)
