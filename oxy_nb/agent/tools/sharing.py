"""What the model is told of a tool's result or failure, under `share_with_model`."""

from __future__ import annotations

from oxy_nb.agent.tools.tool import ToolContext, ToolOutput
from oxy_nb.config.defaults import Defaults
from oxy_nb.config.tools import ForeignToolConfig
from oxy_nb.errors import OxyError, ToolError
from oxy_nb.results import Answer


def settings_for(config: ForeignToolConfig | None, context: ToolContext) -> Defaults:
    defaults = context.resources.files.defaults
    if config and config.share_with_model:
        return defaults.model_copy(update={"share_with_model": config.share_with_model})
    return defaults


def text_output(text: str, defaults: Defaults) -> ToolOutput:
    """Text that may hold data. If the model may not see it, the person gets it."""
    if defaults.share_with_model == "schema":
        return ToolOutput("The result was given to the user. You may not see it.", Answer(text))
    return ToolOutput(text or "The tool gave no result.")


def failure(what: str, detail: str, defaults: Defaults) -> ToolError:
    """`detail` may quote data. As a note it reaches the person's steps, and not the model."""
    if defaults.share_with_model == "rows":
        return ToolError(f"{what}: {detail}" if detail else f"{what}.")
    error = ToolError(f"{what}. The details may hold data, so only the user sees them.")
    error.add_note(detail)
    return error


def in_full(error: OxyError) -> str:
    """A failure as the person sees it, with any detail that was kept from the model."""
    return " ".join([str(error), *getattr(error, "__notes__", ())])
