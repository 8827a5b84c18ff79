"""Putting right a query that failed: for certain, or as a suggestion to the model."""

from __future__ import annotations

import difflib
from collections.abc import Iterator
from dataclasses import dataclass

from oxy_nb.agent.briefing.source import Source
from oxy_nb.agent.repair.dialects import translations
from oxy_nb.agent.repair.draft import Draft, parsed
from oxy_nb.agent.repair.grouping import mend_grouping, mend_numbers_in_text, mend_where
from oxy_nb.agent.repair.joins import drop_if_unread, mend_joins
from oxy_nb.agent.repair.names import mend_columns, mend_missing_from, mend_tables
from oxy_nb.agent.repair.spelling import mend_spelling
from oxy_nb.errors import QueryError

# Mending takes time that grows with the square of a query's size.
MAX_CHARACTERS = 8000


@dataclass(frozen=True)
class Repair:
    before: str
    sql: str
    reasons: list[str]

    def diff(self, dialect: str) -> str:
        """Both sides are laid out alike, so that only what changed stands out."""
        sides = []
        for sql in self.before, self.sql:
            tree = parsed(sql, dialect)
            sides.append((tree.sql(dialect or None, pretty=True) if tree else sql).splitlines())
        if sides[0] == sides[1]:
            sides = [self.before.splitlines(), self.sql.splitlines()]
        return "\n".join(
            difflib.unified_diff(sides[0], sides[1], "written", "repaired", lineterm="")
        )


def draft_of(sql: str, source: Source, may_guess: bool = False) -> Draft | None:
    dialect = source.catalog.schema.sqlglot_dialect
    tree = parsed(sql, dialect) if len(sql) <= MAX_CHARACTERS else None
    return None if tree is None else Draft(tree, source, may_guess)


def respelled(sql: str, source: Source, thorough: bool = False) -> Repair | None:
    if "'" in sql and (draft := draft_of(sql, source)):
        mend_spelling(draft, thorough)
        if draft.reasons:
            return Repair(sql, draft.sql(pretty="\n" in sql), draft.reasons)
    return None


def repaired(sql: str, source: Source) -> Repair | None:
    """The query that a failed one must have meant, if there is exactly one."""
    found = list(_valid_readings(sql, source, may_guess=False))
    return found[0] if len({repair.sql for repair in found}) == 1 else None


def suggested(sql: str, source: Source) -> Repair | None:
    """A query that runs and may be what was meant."""
    return next(_valid_readings(sql, source, may_guess=True), None)


def error_of(sql: str, source: Source) -> QueryError | None:
    try:
        source.resources.databases.validate(sql, source.database, source.run)
    except QueryError as error:
        return error
    return None


def _valid_readings(sql: str, source: Source, may_guess: bool) -> Iterator[Repair]:
    if len(sql) > MAX_CHARACTERS:
        return
    if draft := draft_of(sql, source, may_guess):
        mend(draft)
        if draft.reasons and not error_of(draft.sql(), source):
            yield Repair(sql, draft.sql(pretty="\n" in sql), draft.reasons)
            return
    if may_guess and not error_of(sql, source):
        return
    for text in translations(sql, source.catalog.schema.sqlglot_dialect):
        if draft := draft_of(text, source, may_guess):
            draft.changed("It was written in another dialect of SQL.")
            mend(draft)
            if not error_of(draft.sql(), source):
                yield Repair(sql, draft.sql(pretty="\n" in sql), draft.reasons)


def mend(draft: Draft) -> None:
    mend_tables(draft)
    for scope in draft.scopes():
        mend_missing_from(scope)
        mend_columns(scope, in_joins=False)
        mend_joins(scope)
        mend_columns(scope, in_joins=True)
        if draft.may_guess:
            for item in reversed(scope.inputs):
                drop_if_unread(scope, item)
        mend_where(scope)
        mend_grouping(scope)
        mend_numbers_in_text(scope)
    # A guess goes to the model, which may not be told a stored value.
    if not (draft.may_guess and draft.source.private):
        mend_spelling(draft, thorough=False)
