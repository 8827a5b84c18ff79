"""The places where a query names a table or a data file."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from oxy_nb.data.tokens import Token, Tokens, tokenize

_TABLE_READERS = {
    *("read_csv", "read_csv_auto", "read_parquet", "parquet_scan", "read_xlsx"),
    *("read_json", "read_json_auto", "read_ndjson", "read_ndjson_auto"),
}
# Options that ask for nothing but what a file's own table gives.
_NEUTRAL = {
    *(("header", "true"), ("header", "1"), ("auto_detect", "true"), ("union_by_name", "true")),
    *(("sample_size", "-1"), ("format", "auto")),
}
_CATALOGS = (
    *("information_schema", "pg_catalog", "pg_tables", "pg_views", "pg_class", "sqlite_master"),
    *("sqlite_schema", "duckdb_tables", "duckdb_views", "duckdb_columns", "pragma_table_info"),
)


@dataclass(frozen=True)
class Reference:
    start: int
    end: int
    # One name, or the paths that a reader function lists.
    names: tuple[str, ...]
    # True if the names can only be files.
    is_file: bool = False
    # True for a reader with options of its own: the span is then only its paths.
    raw: bool = False
    takes_alias: bool = False


@dataclass(frozen=True)
class References:
    found: tuple[Reference, ...]
    # True if the query lists the tables, and so needs them all.
    lists_tables: bool


@lru_cache(maxsize=512)
def references(sql: str) -> References:
    tokens = tokenize(sql, "duckdb")
    lists = tokens.at(0).key == "show" or any(token.key in _CATALOGS for token in tokens)
    return References(tuple(_found(tokens)), lists)


def _found(tokens: Tokens) -> Iterator[Reference]:
    ctes = list(_ctes(tokens))
    for index, token in enumerate(tokens):
        if not token.starts_table or token.kind in ("symbol", "number"):
            continue
        if tokens.at(index + 1).key == "(":
            yield from _read(tokens, index)
            continue
        last = index
        while tokens.at(last + 1).key == "." and last + 2 < len(tokens):
            last += 2
        name = ".".join(part.text for part in tokens[index : last + 1 : 2])
        if not any(name.lower() == cte and index in scope for cte, scope in ctes):
            yield Reference(
                token.start,
                tokens[last].end,
                (name,),
                takes_alias=_takes_alias(tokens, index, last),
            )


def _ctes(tokens: Tokens) -> Iterator[tuple[str, range]]:
    """The names that WITH clauses define, each with the tokens in which it hides a table."""
    is_recursive = any(token.key == "recursive" for token in tokens)
    for place, token in enumerate(tokens):
        if token.clause != "with" or tokens.at(place - 1).key not in ("with", "recursive", ","):
            continue
        depth, start, end = 0, None, len(tokens)
        for later in range(place + 1, len(tokens)):
            depth += (tokens[later].key == "(") - (tokens[later].key == ")")
            if depth < 0:
                end = later
                break
            if not start and depth == 0 and tokens[later].key == ")":
                start = None if tokens.at(later + 1).key in ("as", "using") else later
        yield token.text.lower(), range(place if is_recursive else start or end, end)


def _read(tokens: Tokens, index: int) -> Iterator[Reference]:
    function = tokens[index].key
    if not function.startswith(("read_", "parquet_", "sniff_", "glob")):
        return
    first = last = index + 2
    if tokens.at(first).key == "[":
        last = next((i for i in range(first, len(tokens)) if tokens[i].key == "]"), first)
    paths = [token for token in tokens[first : last + 1] if token.key not in ("[", "]", ",")]
    is_literal = all(path.kind in ("string", "name") for path in paths)
    if not paths or not is_literal or tokens.at(last + 1).key not in (",", ")"):
        return
    names = tuple(path.text for path in paths)
    end = next((i for i in range(last, len(tokens)) if tokens[i].key == ")"), last)
    options = _options(tokens[last + 1 : end])
    if function == "read_xlsx" and "sheet" in options:
        names = tuple(f"{name}/{options['sheet']}" for name in names)
    elif function not in _TABLE_READERS or not _NEUTRAL.issuperset(options.items()):
        yield Reference(tokens[first].start, tokens[last].end, names, is_file=True, raw=True)
        return
    span = tokens[index].start, tokens[end].end
    yield Reference(*span, names, is_file=True, takes_alias=_takes_alias(tokens, index, end))


def _options(tokens: tuple[Token, ...]) -> dict[str, str]:
    options: dict[str, str] = {}
    name = ""
    for before, token in pairwise(tokens):
        if before.key == ",":
            options[name := token.text.lower()] = ""
        elif token.key not in ("=", ":=", "=>", ","):
            options[name] += token.text.lower()
    return options


_AFTER_TABLE = {
    *("where", "group by", "order by", "having", "limit", "offset", "qualify", "window", "select"),
    *("join", "inner", "left", "right", "full", "cross", "natural", "asof", "positional", "semi"),
    *("anti", "on", "using", "union", "except", "intersect", "tablesample", "using sample"),
    *("pivot", "unpivot", "fetch", "into"),
}


def _takes_alias(tokens: Tokens, first: int, last: int) -> bool:
    after = tokens.at(last + 1)
    has_one = after.kind in ("word", "name") and after.key not in _AFTER_TABLE
    return not has_one and tokens.at(first - 1).key in ("from", "join", ",", "(")
