"""The file that an answer would be saved as, or the reason why it must not be."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import sqlglot
import yaml
from sqlglot import exp

from oxy_nb.config.queries import HEADER_VERSION
from oxy_nb.config.storage import write_atomically
from oxy_nb.errors import ProjectError
from oxy_nb.resources import Resources
from oxy_nb.results import Answer
from oxy_nb.routing.guard.context import points_back, sets_condition
from oxy_nb.routing.router import Routers
from oxy_nb.run import Run
from oxy_nb.saving.dates import PERIOD, Edit, Thawed, thaw_dates
from oxy_nb.saving.location import free_path, router_of

_STANDALONE = "Give a `question` that stands alone, and says all that the SQL does."
_JINJA_OPENING = re.compile(r"\{(?=[{%#])")


@dataclass(frozen=True)
class Draft:
    """A verified query that is not yet on disk. `path` is relative to the root."""

    path: str
    text: str
    _write: Callable[[], Path] = field(repr=False, compare=False)

    def write(self) -> Path:
        return self._write()


def draft_query(
    resources: Resources, answer: Answer, name: str | None = None, question: str | None = None
) -> Draft:
    """Write nothing yet. Raises `ProjectError` where saving would freeze a mistake."""
    files, sql = resources.files, _single_query(answer)
    configured = any(database.name == answer.database for database in files.config.databases)
    database = answer.database if configured else None
    dialect = resources.databases.get(database, Run()).sqlglot_dialect
    tree = _parse(sql, dialect)
    _refuse_frames(tree, answer)
    asked = " ".join((question or "").split()) or _own_question(answer, tree)
    if answer.earlier_questions and (words := points_back(asked)):
        raise ProjectError(f'This question leans on an earlier one ("{words}"). {_STANDALONE}')
    thawed = thaw_dates(asked, tree, files.defaults)
    _refuse_looked_up(tree, answer, asked, dialect)
    text = f"{_header(database, thawed)}{_template(sql, thawed.edits)}\n"
    if files.secrets.redact(text) != text:
        raise ProjectError("The question or its SQL holds a key or password, so it is not saved.")
    router = router_of(files, answer)
    path = free_path(files, router, name or thawed.example.replace(f"{{{{ {PERIOD} }}}}", PERIOD))
    return Draft(path, text, lambda: _write(resources, path, text, router, asked))


def _single_query(answer: Answer) -> str:
    if not answer.sql:
        raise ProjectError("No query stands behind this answer, so there is nothing to save.")
    if answer.outputs or (answer.decision and answer.decision.parts):
        raise ProjectError(
            "This answer was made in several parts, and its SQL is only the last. "
            "Ask for the part that you want to keep, and save that answer."
        )
    return answer.sql.strip()


def _parse(sql: str, dialect: str) -> exp.Expr:
    try:
        return sqlglot.parse_one(sql, read=dialect or None)
    except sqlglot.errors.SqlglotError:
        raise ProjectError(
            "This SQL cannot be checked for fixed dates and frames. Write the .sql file yourself."
        ) from None


def _refuse_frames(tree: exp.Expr, answer: Answer) -> None:
    tables = {table.name.lower() for table in tree.find_all(exp.Table)}
    if used := [frame for frame in answer.frames if frame.lower() in tables]:
        raise ProjectError(
            f"This SQL reads the frame `{used[0]}`, which exists only in this kernel. "
            "Put that data in one of the project's databases, ask again, and save that answer."
        )


def _refuse_looked_up(tree: exp.Expr, answer: Answer, question: str, dialect: str) -> None:
    """ "Orders of our best customer" must not be saved with the id of today's best."""
    ran = [step.input for step in answer.steps if step.kind == "sql" and not step.error]
    earlier = [_parse(sql, dialect) for sql in ran[:-1]]
    if not any(map(_picks_a_value, earlier)):
        return
    known = {literal.name for query in earlier for literal in _compared(query)}
    for literal in _compared(tree):
        # A date is the question's own if it names the year.
        named = _says(question, literal.name) or _says(question, literal.name.split("-")[0])
        if literal.name not in known | {"0"} and not named:
            raise ProjectError(
                f"The SQL holds {literal.sql()}, which an earlier query may have looked up, so "
                "the saved query would go stale. Ask for one query that does both, or give a "
                "`question` that names the value."
            )


def _picks_a_value(query: exp.Expr) -> bool:
    """Whether it finds a leader or a figure, and does not just show what a table holds."""
    ranks = query.args.get("order") and query.args.get("limit")
    return bool(ranks or any(not isinstance(f, exp.Count) for f in query.find_all(exp.AggFunc)))


def _compared(query: exp.Expr) -> list[exp.Literal]:
    literals = query.find_all(exp.Literal)
    return [literal for literal in literals if literal.find_ancestor(exp.Predicate)]


def _own_question(answer: Answer, tree: exp.Expr) -> str:
    """The question as it was asked, unless the SQL also rests on an earlier one."""
    question = " ".join(answer.question.split())
    if not question:
        raise ProjectError(f"This SQL was run without a question. {_STANDALONE}")
    constants = {literal.name for literal in tree.find_all(exp.Literal) if len(literal.name) > 1}
    unasked = [constant for constant in sorted(constants) if not _says(question, constant)]
    for earlier in answer.earlier_questions:
        if sets_condition(earlier) or any(_says(earlier, constant) for constant in unasked):
            raise ProjectError(f'This answer also rests on "{earlier[:120]}". {_STANDALONE}')
    return question


def _says(text: str, constant: str) -> bool:
    words = constant.strip("%_ ")
    return bool(words and re.search(rf"(?<!\w){re.escape(words)}(?!\w)", text, re.IGNORECASE))


def _header(database: str | None, thawed: Thawed) -> str:
    lines = ["/*", "oxy:", f"  version: {HEADER_VERSION}"]
    lines += [f"  database: {_quoted(database)}"] if database else []
    lines += ["  embed:", f"    - {_quoted(thawed.example)}"]
    lines += ["  variables:", f"    {PERIOD}: {{type: period}}"] if thawed.edits else []
    return "\n".join([*lines, "*/", ""])


def _quoted(text: str) -> str:
    """A YAML string on one line that can neither open nor close a comment."""
    scalar = yaml.safe_dump(text, default_style='"', allow_unicode=True, width=float("inf"))
    return re.sub(r"(?<=/)\*|\*(?=/)", r"\\x2a", scalar.strip())


def _template(sql: str, edits: list[Edit]) -> str:
    """The SQL with its edits, and with its own braces kept from Jinja."""
    pieces, done = [], 0
    for edit in [*sorted(edits), Edit(len(sql), len(sql), "")]:
        pieces += [_JINJA_OPENING.sub("{% raw %}{{% endraw %}", sql[done : edit.start]), edit.text]
        done = edit.end
    return "".join(pieces)


def _write(resources: Resources, path: str, text: str, router: str, question: str) -> Path:
    target = resources.files.path(path)
    try:
        write_atomically(target, text, overwrite=False)
    except FileExistsError:
        message = "This file has appeared since the preview. Save again, under another name."
        raise ProjectError(message, path) from None
    except OSError as error:
        raise ProjectError(f"This file cannot be written: {error.strerror}.", path) from None
    # An older query, a keyword or something taught may claim the question first.
    routers = resources.shared(Routers)
    decision = routers.preview(router, question, Run(redact=resources.files.secrets.redact))
    if decision.route != path:
        routers.teach(router, question, path)
    return target
