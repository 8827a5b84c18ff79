"""The first check of all SQL: one statement, which only reads. The engine checks again."""

from __future__ import annotations

import logging
import re
from functools import lru_cache

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from oxy_nb.data.tokens import Tokens, tokenize
from oxy_nb.data.warehouses.side_effects import has_side_effects
from oxy_nb.errors import QueryError, UnsafeQuery

_QUERIES = {"select", "with", "from", "values", "table", "pivot", "unpivot", "summarize"}
_PREFIXES = {"explain", "describe", "desc"}
_EXPLAIN_OPTIONS = {"analyze", "analyse", "verbose", "query", "plan", "extended", "formatted"}
_WRITES = {
    *("insert", "update", "delete", "merge", "upsert", "replace", "truncate", "copy", "unload"),
    *("create", "drop", "alter", "rename", "comment", "grant", "revoke", "attach", "detach"),
    *("install", "load", "force", "export", "import", "set", "reset", "use", "pragma", "call"),
    *("execute", "exec", "prepare", "deallocate", "do", "begin", "start", "commit", "rollback"),
    *("abort", "vacuum", "analyze", "checkpoint", "optimize", "refresh", "lock", "kill", "put"),
}
# Words that SQL which has no tree must not hold. The other writes cannot stand inside a query.
_NESTED_WRITES = {
    *("insert", "update", "delete", "merge", "upsert", "copy", "unload", "into", "create", "drop"),
    *("alter", "grant", "revoke", "call", "execute", "exec", "lock", "share", "settings"),
}
_NEXT_VALUE = ["next", "value", "for"]
_WRITING_NODES = (exp.DML, exp.DDL, exp.Drop, exp.Alter, exp.Command, exp.Set, exp.NextValueFor)
# The server runs what these comments hold, and sqlglot skips them.
_MYSQL_CODE_COMMENT = re.compile(r"/\*M?!", re.IGNORECASE)
_DUCKDB_REFUSED = re.compile(
    r"query|query_table|json_execute_serialized_sql|nextval|setval|sleep_ms|write_log|getenv"
    r"|(force_)?checkpoint|(en|dis)able_(logging|profiling)|truncate_duckdb_logs|duckdb_secrets"
    r"|\w+_grammar_extension|\w+_external_resource(_type)?|(python_)?(arrow|pandas)_scan\w*"
    r"|python_map_function"
)

# sqlglot logs to the user's screen whenever it meets syntax that it does not know.
logging.getLogger("sqlglot").setLevel(logging.ERROR)


@lru_cache(maxsize=512)
def check(sql: str, sqlglot_dialect: str) -> None:
    """Raise `UnsafeQuery` unless this is one read-only statement, or `QueryError` if it is none."""
    tokens = _statement(sql, sqlglot_dialect)
    if sqlglot_dialect != "duckdb":
        _check_comments(sql, tokens)
    _check_calls(tokens, sqlglot_dialect)
    query = _without_prefix(tokens)
    first = next((token for token in query if token.key != "("), query[0])
    names_table = len(query) < len(tokens) and all(token.key == "." for token in query[1::2])
    if names_table or first.key == "show":
        _check_words(Tokens(query[2:]))
    elif first.key in _QUERIES:
        _check_query(sql, query, sqlglot_dialect)
    elif first.key in _WRITES:
        raise _refused(first.text.upper())
    else:
        raise UnsafeQuery(
            f"This is not a query: it starts with `{first.text[:40]}`. "
            "Only read-only statements run, such as SELECT and WITH."
        )


def inner_query(sql: str, sqlglot_dialect: str) -> str:
    """The statement without a leading EXPLAIN, and without semicolons and comments around it."""
    tokens = _statement(sql, sqlglot_dialect)
    query = _without_prefix(tokens) if tokens[0].key == "explain" else tokens
    return sql[query[0].start : query[-1].end]


def _refused(what: str) -> UnsafeQuery:
    return UnsafeQuery(f"{what} is refused: only one read-only statement may run, such as SELECT.")


def _statement(sql: str, dialect: str) -> Tokens:
    if "\0" in sql:
        raise UnsafeQuery("The SQL holds a NUL character, where an engine would stop reading.")
    tokens = tokenize(sql, dialect)
    places = [index for index, token in enumerate(tokens) if token.key != ";"]
    if not places:
        raise QueryError("There is no SQL to run.")
    if places[-1] - places[0] >= len(places):
        raise _refused("A second statement")
    return Tokens(tokens[places[0] : places[-1] + 1])


def _without_prefix(tokens: Tokens) -> Tokens:
    """What EXPLAIN or DESCRIBE is applied to. EXPLAIN ANALYZE runs it, so it is checked alike."""
    if tokens[0].key not in _PREFIXES:
        return tokens
    start = 1
    if tokens.at(1).key == "(" and tokens.at(2).key not in {*_QUERIES, "("}:
        start = next((i + 1 for i, token in enumerate(tokens) if token.key == ")"), start)
    while tokens.at(start).key in _EXPLAIN_OPTIONS and start + 1 < len(tokens):
        start += 1
    return Tokens(tokens[start:] or tokens)


def _check_comments(sql: str, tokens: Tokens) -> None:
    starts = [*(token.start for token in tokens), len(sql)]
    for start, end in zip([0, *(token.end for token in tokens)], starts, strict=True):
        if _MYSQL_CODE_COMMENT.search(sql, start, end):
            raise _refused("A comment that the server would run")


def _check_calls(tokens: Tokens, dialect: str) -> None:
    keys = [token.key for token in tokens]
    for index, token in enumerate(tokens):
        if token.kind not in ("word", "name"):
            continue
        name, before = token.text.lower(), tokens.at(index - 1).key
        if (before, name) == (".", "nextval") or keys[index : index + 3] == _NEXT_VALUE:
            raise _refused("Advancing a sequence")
        is_escaped = token.kind == "name" and (tokens.at(index - 2).key, before) == ("u", "&")
        if is_escaped or (token.kind == "name" and tokens.at(index + 1).key == "uescape"):
            raise _refused("A name written in escapes")
        if name == "identifier" and keys[index + 3 : index + 5] == [")", "("]:
            raise _refused("A function named by a string")
        # PostgreSQL also calls `f(x)` when it is written `x.f`.
        is_field = before == "." and dialect in ("postgres", "redshift", "")
        if (is_field or tokens.at(index + 1).key == "(") and _writes(tokens, index, dialect):
            raise _refused(f"The function {token.text}(), which does more than read,")


def _writes(tokens: Tokens, index: int, dialect: str) -> bool:
    name, before = tokens[index].text.lower(), tokens.at(index - 1).key
    # `with query(a) as` names a result, and calls nothing.
    if dialect == "duckdb" and _DUCKDB_REFUSED.fullmatch(name):
        return tokens[index].clause != "with" and before != "as"
    qualified = f"{tokens.at(index - 2).text.lower()}.{name}" if before == "." else name
    return has_side_effects(name, dialect) or has_side_effects(qualified, dialect)


def _check_query(sql: str, tokens: Tokens, dialect: str) -> None:
    if dialect != "duckdb" and any(token.key == ":=" for token in tokens):
        raise _refused("Setting a variable")
    try:
        tree = sqlglot.parse_one(sql[tokens[0].start : tokens[-1].end], dialect or None)
    except (SqlglotError, RecursionError):
        # The engine reports a syntax error better, and may know syntax that sqlglot does not.
        _check_words(tokens)
        return
    for node in tree.walk():
        if isinstance(node, _WRITING_NODES):
            raise _refused(str(node.this if isinstance(node, exp.Command) else node.key).upper())
        if isinstance(node, exp.Into):
            raise _refused("SELECT INTO")
        if isinstance(node, exp.Lock):
            raise _refused("Locking rows")
        if isinstance(node, exp.Query) and node.args.get("settings"):
            raise _refused("SETTINGS")
        if isinstance(node, exp.CTE) and (word := node.this.sql().split()[0].lower()) in _WRITES:
            raise _refused(word.upper())


def _check_words(tokens: Tokens) -> None:
    pivots = any(token.key == "unpivot" for token in tokens)
    for index, token in enumerate(tokens):
        is_name = tokens.at(index - 1).key in (".", "as") or tokens.at(index + 1).key in (",", ")")
        unpivots = pivots and token.key == "into" and tokens.at(index + 1).key == "name"
        if token.key in _NESTED_WRITES and not is_name and not unpivots:
            raise _refused(token.text.upper())
