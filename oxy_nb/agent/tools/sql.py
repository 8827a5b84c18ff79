"""`type: execute_sql` and `type: validate_sql`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from oxy_nb.agent.briefing.selection import fits_whole
from oxy_nb.agent.briefing.source import Source, Sources
from oxy_nb.agent.digest import digest_of
from oxy_nb.agent.excerpt import for_model
from oxy_nb.agent.forms import sql_argument
from oxy_nb.agent.repair.checks import doubts
from oxy_nb.agent.repair.lessons import about_doubts, about_failure, about_nothing
from oxy_nb.agent.repair.mend import Repair, draft_of, error_of, repaired, respelled
from oxy_nb.agent.tools.look_up import look_up_tool
from oxy_nb.agent.tools.tool import Tool, ToolContext, ToolOutput
from oxy_nb.config.agents import AgentFile
from oxy_nb.config.templates import Template, render
from oxy_nb.config.tools import ToolConfig
from oxy_nb.errors import DataError, ProjectError, QueryError, ToolError
from oxy_nb.llm.messages import ToolSpec
from oxy_nb.results import Answer, Step
from oxy_nb.run import Run

if TYPE_CHECKING:
    import pandas as pd

SQL_TOOLS = ("execute_sql", "validate_sql")
# Without this, a small model goes on querying and replaces a good result with a worse one.
CARRY_ON = (
    "\nThe query worked. Unless you need more data, now tell the user the answer in one sentence."
)
PARAMETERS = {"type": "object", "properties": {"sql": {"type": "string"}}, "required": ["sql"]}


def execute_sql(config: ToolConfig, context: ToolContext) -> list[Tool]:
    def execute(arguments: Mapping[str, Any], run: Run) -> ToolOutput:
        sql, source = _prepared(arguments, config, context, run)
        query = partial(
            context.resources.databases.query,
            database=source.database,
            run=run,
            dry_run_limit=getattr(config, "dry_run_limit", None),
        )
        answer = _mending(query, sql, source)
        if _found_nothing(answer.df) and (fix := respelled(answer.sql or "", source, True)):
            answer = _mending(query, _recorded(fix, source), source)
        output = for_model(answer, context.resources.files.defaults)
        return _with_remarks(output, answer, sql, source)

    spec = ToolSpec(config.name, config.description or "Run a SQL query", PARAMETERS)
    return [Tool(spec, execute), *_look_up(config, context)]


def validate_sql(config: ToolConfig, context: ToolContext) -> list[Tool]:
    def validate(arguments: Mapping[str, Any], run: Run) -> ToolOutput:
        sql, source = _prepared(arguments, config, context, run)
        # Only the text of the query is wanted, so the model must put it right itself.
        if error := error_of(sql, source):
            run.record(Step("tool", config.name, sql, error=str(error)))
            raise QueryError(about_failure(sql, error, source))
        answer = Answer(sql=sql, database=source.database)
        return _with_remarks(ToolOutput("true: the query is valid."), answer, sql, source)

    description = config.description or "Check that a SQL query would run, without running it"
    return [
        Tool(ToolSpec(config.name, description, PARAMETERS), validate),
        *_look_up(config, context),
    ]


def database_of(config: ToolConfig, context: ToolContext) -> str | None:
    named = getattr(config, "database", None) or context.agent.database
    try:
        return context.resources.databases.name(named)
    except ProjectError as error:
        raise config.error(f"Tool `{config.name}` needs a `database`. {error.message}") from None


def may_see_rows(agent: AgentFile) -> bool:
    """An agent that can only validate is told no value, not even in its instructions."""
    return any(tool.type == "execute_sql" for tool in agent.tools)


def _look_up(config: ToolConfig, context: ToolContext) -> list[Tool]:
    """One tool for all the agent's large schemas, which comes with its first SQL tool."""
    tools = [tool for tool in context.agent.tools if tool.type in SQL_TOOLS]
    if not tools or tools[0].name != config.name:
        return []
    sources, large = Sources(context.resources, context.run, may_see_rows(context.agent)), []
    for tool in [config, *tools[1:]]:
        # The instructions warn of a database that is not there, and a query of it fails.
        with suppress(DataError, ProjectError):
            source = sources.get(database_of(tool, context))
            large += [] if fits_whole(source) or source in large else [source]
    return [look_up_tool(large)] if large else []


def _prepared(
    arguments: Mapping[str, Any], config: ToolConfig, context: ToolContext, run: Run
) -> tuple[str, Source]:
    if not (sql := sql_argument(arguments)):
        raise ToolError('The query is missing. Send it as {"sql": "SELECT ..."}.')
    database = database_of(config, context)
    try:
        source = Sources(context.resources, run, config.type == "execute_sql").get(database)
    except ProjectError as error:
        raise error if error.path else config.error(error.message, "database") from None
    if variables := getattr(config, "variables", None):
        sql = _with_variables(sql, variables, source, context)
    return sql, source


def _with_variables(
    sql: str, variables: Mapping[str, Any], source: Source, context: ToolContext
) -> str:
    if "{{" not in sql:
        return sql
    names = {
        name: render(Template(value), context.names, source.run.warn)
        if isinstance(value, str)
        else value
        for name, value in variables.items()
    }
    try:
        return context.resources.databases.bind(sql, names, source.database, source.run)
    except ProjectError as error:
        raise ToolError(f"{error.message} The variables are {', '.join(names)}.") from None


def _mending(query: Callable[[str], Answer], sql: str, source: Source) -> Answer:
    """Run a query, and once more if it fails in a way that has only one remedy."""
    written = sql
    if repair := respelled(sql, source):
        sql = _recorded(repair, source)
    try:
        try:
            return query(sql)
        except QueryError:
            if not error_of(sql, source) or not (repair := repaired(sql, source)):
                raise
        return query(_recorded(repair, source))
    except QueryError as error:
        raise type(error)(about_failure(written, error, source)) from None


def _recorded(repair: Repair, source: Source) -> str:
    diff = source.run.redact(repair.diff(source.catalog.schema.sqlglot_dialect))
    source.run.record(Step("tool", "repair", repair.before, " ".join(repair.reasons), diff=diff))
    return repair.sql


def _found_nothing(df: pd.DataFrame | None) -> bool:
    """No rows, or what aggregates give for none."""
    import pandas as pd

    if df is None or len(df) != 1:
        return df is not None and df.empty
    return any(
        pd.isna(cell) is True or (pd.api.types.is_number(cell) and cell == 0) for cell in df.iloc[0]
    )


def _with_remarks(output: ToolOutput, answer: Answer, written: str, source: Source) -> ToolOutput:
    sql = answer.sql or written
    draft = draft_of(sql, source)
    found = doubts(draft) if draft else []
    # Under `share_with_model: schema`, a repaired query may hold a stored value.
    shown = written if source.private else sql
    remarks = [
        f"Your query was repaired to: {sql}" if shown != written else "",
        output.text,
        about_doubts(shown, found, source) if found else "",
        about_nothing(sql, source) if not found and _found_nothing(answer.df) else "",
    ]
    digest = output.digest and digest_of([output.digest, remarks[-1]], None)
    if answer.df is not None and not any(remarks[2:]):
        remarks.append(CARRY_ON)
    warnings = [f"The query may be wrong. {doubt}" for doubt in found]
    text = "\n".join(filter(None, remarks))
    return ToolOutput(text, replace(answer, warnings=warnings), digest)
