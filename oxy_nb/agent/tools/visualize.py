"""`type: visualize`: the model names columns of the last result, and never copies data."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from oxy_nb.agent.charts import KINDS, chart
from oxy_nb.agent.privacy import names_may_hold_values
from oxy_nb.agent.tools.tool import Tool, ToolContext, ToolOutput
from oxy_nb.config.tools import ToolConfig
from oxy_nb.errors import ToolError
from oxy_nb.llm.messages import ToolSpec
from oxy_nb.run import Run

DESCRIPTION = "Draw a chart of the last query's result, by naming its columns"
PARAMETERS = {
    "type": "object",
    "properties": {
        "kind": {"type": "string", "enum": list(KINDS)},
        "x": {"type": "string", "description": "The column of labels or dates"},
        "y": {"type": "string", "description": "The column of numbers"},
        "color": {"type": "string", "description": "A column that splits the series"},
        "title": {"type": "string"},
    },
}


def visualize(config: ToolConfig, context: ToolContext) -> list[Tool]:
    def draw(arguments: Mapping[str, Any], run: Run) -> ToolOutput:
        last = next((a for a in reversed(context.answers) if a.df is not None), None)
        if last is None:
            raise ToolError("There is no result to draw. Run a query first.")
        choices = {key: arguments.get(key) or None for key in PARAMETERS["properties"]}
        try:
            drawn = chart(last.df, **choices)
        except ToolError:
            private = context.resources.files.defaults.share_with_model == "schema"
            if private and (last.sql is None or names_may_hold_values(last.sql)):
                raise ToolError("That cannot be drawn. Leave out the columns.") from None
            raise
        return ToolOutput("The reader now sees the chart.", replace(last, chart=drawn))

    spec = ToolSpec(config.name, config.description or DESCRIPTION, PARAMETERS)
    return [Tool(spec, draw, config.type, config.name)]
