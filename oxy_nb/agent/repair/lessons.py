"""What a model is told about a query that failed, or that returned something doubtful."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator

from sqlglot import exp

from oxy_nb.agent.briefing.paths import shortest_paths
from oxy_nb.agent.briefing.source import Source
from oxy_nb.agent.excerpt import cut
from oxy_nb.agent.privacy import names_may_hold_values
from oxy_nb.agent.repair.draft import Draft, Scope
from oxy_nb.agent.repair.mend import draft_of, error_of, mend, suggested
from oxy_nb.agent.repair.names import similar_tables
from oxy_nb.agent.repair.spelling import explain_nothing
from oxy_nb.errors import QueryError

MAX_ERROR_CHARACTERS = 600
MAX_FACTS = 4
MAX_NAMES = 30
WITHHELD = (
    "The query failed as it read the data. The message is withheld, since it may hold a value."
)

_ECHO = re.compile(r"\n+LINE \d+:.*", re.DOTALL)


def about_failure(sql: str, error: QueryError, source: Source) -> str:
    message = str(error)
    if source.private:
        # An error that the plan alone gives cannot quote a row.
        planned = None if names_may_hold_values(sql) else error_of(sql, source)
        message = str(planned) if planned else WITHHELD
    lines = [cut(_ECHO.sub("", message).strip(), MAX_ERROR_CHARACTERS)]
    if draft := draft_of(sql, source):
        lines += list(dict.fromkeys(_facts(draft)))[:MAX_FACTS]
    if repair := suggested(sql, source):
        lines.append(_offer(repair.sql))
    return "\n".join(lines)


def about_doubts(sql: str, doubts: list[str], source: Source) -> str:
    repair = suggested(sql, source)
    return "\n".join(
        [*(f"Warning: {d}" for d in doubts), *([_offer(repair.sql)] if repair else [])]
    )


def about_nothing(sql: str, source: Source) -> str:
    """Why a query may have found no row."""
    if source.private or not (draft := draft_of(sql, source, may_guess=True)):
        return ""
    before = draft.sql()
    explain_nothing(draft)
    lines = draft.reasons[:MAX_FACTS]
    if draft.sql() != before:
        mend(draft)
        lines += [] if error_of(draft.sql(), source) else [_offer(draft.sql())]
    return "\n".join(lines)


def _offer(sql: str) -> str:
    return f"If this corrected query is what you meant, run it now:\n{sql}"


def _facts(draft: Draft) -> Iterator[str]:
    for node in draft.tree.find_all(exp.Table):
        if node.name and not draft.is_cte(node) and not draft.table_of(node):
            tables = similar_tables(node.name, draft) or draft.catalog.schema.tables[:MAX_NAMES]
            names = ", ".join(table.sql_name for table in tables)
            yield f"There is no table {node.name}. Tables include {names}."
    for scope in draft.scopes():
        for column in scope.columns():
            if scope.is_unknown(column):
                yield _whereabouts(column, scope)
            elif len(owners := scope.owners(column)) > 1:
                names = " or ".join(f"{item.alias}.{column.name}" for item in owners)
                yield f"{column.name} is in several tables. Write {names}."


def _whereabouts(column: exp.Column, scope: Scope) -> str:
    draft, catalog = scope.draft, scope.draft.catalog
    present = [item.table.name for item in scope.inputs if item.table]
    holders = [table for table in catalog.schema.tables if catalog.column(table, column.name)]
    if holders:
        ways = {
            t: next(iter(shortest_paths(draft.links, present, t.name)), ()) for t in holders[:20]
        }
        nearest = sorted(ways, key=lambda t: 0 if t.name in present else len(ways[t]) or 9)[:3]
        text = f"{column.name} is a column of {', '.join(table.sql_name for table in nearest)}."
        if nearest[0].name not in present and (path := ways[nearest[0]]):
            conditions = ", then ".join(link.condition(catalog) for link in path)
            text += f" Join {nearest[0].sql_name} on {conditions}."
        return text
    named = scope.named(column.table) if column.table else None
    tables = [item.table for item in ([named] if named else scope.inputs) if item.table]
    real = {f"{t.sql_name}.{catalog.quoted(c.name)}": c.name for t in tables for c in t.columns}
    near = difflib.get_close_matches(column.name, real.values(), MAX_NAMES, 0)
    listed = [name for name, own in real.items() if own in near]
    return f"No table has a column {column.name}." + f" Use {', '.join(listed)}." * bool(listed)
