"""`type: execute_sql` and `type: validate_sql`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from oxy_nb.agent.excerpt import for_model
from oxy_nb.agent.forms import sql_argument
from oxy_nb.agent.tools.tool import Tool, ToolContext, ToolOutput
from oxy_nb.config.tools import ToolConfig
from oxy_nb.errors import ProjectError
from oxy_nb.llm.messages import ToolSpec
from oxy_nb.results import Answer
from oxy_nb.run import Run

PARAMETERS = {"type": "object", "properties": {"sql": {"type": "string"}}, "required": ["sql"]}


SQL_TOOLS = ("execute_sql", "validate_sql")


def database_of(config: ToolConfig, context: ToolContext) -> str | None:
    named = getattr(config, "database", None) or context.agent.database
    try:
        return context.resources.databases.name(named)
    except ProjectError as error:
        raise config.error(f"Tool `{config.name}` needs a `database`. {error.message}") from None


def execute_sql(config: ToolConfig, context: ToolContext) -> list[Tool]:
    database = database_of(config, context)

    def execute(arguments: Mapping[str, Any], run: Run) -> ToolOutput:
        limit = getattr(config, "dry_run_limit", None)
        answer = context.resources.databases.query(
            sql_argument(arguments), database, run, dry_run_limit=limit
        )
        return for_model(answer, context.resources.files.defaults)

    spec = ToolSpec(config.name, config.description or "Run a SQL query", PARAMETERS)
    return [Tool(spec, execute, config.type, config.name)]


def validate_sql(config: ToolConfig, context: ToolContext) -> list[Tool]:
    database = database_of(config, context)

    def validate(arguments: Mapping[str, Any], run: Run) -> ToolOutput:
        context.resources.databases.validate(sql_argument(arguments), database, run)
        return ToolOutput(
            "The query is valid.", Answer(sql=sql_argument(arguments), database=database)
        )

    spec = ToolSpec(config.name, config.description or "Check a SQL query", PARAMETERS)
    return [Tool(spec, validate, config.type, config.name)]
