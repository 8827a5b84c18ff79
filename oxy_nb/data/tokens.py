"""SQL as sqlglot's tokens, each with the clause that it stands in.

Tokens serve where a tree cannot: for half-filled templates, and for SQL that sqlglot cannot parse.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal

from sqlglot.dialects.dialect import Dialect
from sqlglot.errors import TokenError
from sqlglot.tokenizer_core import TokenType
from sqlglot.tokens import Tokenizer

from oxy_nb.errors import QueryError

MAX_SQL_LENGTH = 1_000_000

Kind = Literal["word", "name", "string", "number", "symbol"]

_CLAUSES = {
    *("select", "from", "where", "having", "qualify", "window", "limit", "offset", "with"),
    *("group by", "order by", "partition by", "values", "pivot", "unpivot"),
}
_BEFORE_TABLE = {"from", "join", "pivot", "unpivot", "describe", "summarize", "table"}
_FUNCTIONS_WITH_FROM = {"extract", "trim", "substring", "overlay"}


@dataclass(frozen=True, slots=True)
class Token:
    # A `name` is a quoted identifier, and a `word` is a keyword or a bare one.
    kind: Kind
    # Without quotes and escapes.
    text: str
    # The text in lower case for a word or symbol; else empty, so that it equals no keyword.
    key: str
    start: int
    end: int
    clause: str = ""
    # The word before the bracket that the token stands in, such as a function's name or `in`.
    opener: str = ""
    starts_table: bool = False


NO_TOKEN = Token("symbol", "", "", 0, 0)


class Tokens(tuple[Token, ...]):
    def at(self, index: int) -> Token:
        """The token, or an empty one beyond either end."""
        return self[index] if 0 <= index < len(self) else NO_TOKEN


@lru_cache(maxsize=512)
def tokenize(sql: str, dialect: str) -> Tokens:
    if len(sql) > MAX_SQL_LENGTH:
        raise QueryError(f"A query may have at most {MAX_SQL_LENGTH:,} characters. Shorten it.")
    try:
        raw = _tokenizer(dialect)(dialect).tokenize(sql)
    except TokenError:
        raise QueryError("The SQL opens a quote or a comment and never closes it.") from None
    tokens: list[Token] = []
    clause, opener, before = "", "", NO_TOKEN
    outer: list[tuple[str, str]] = []
    for item in raw:
        kind = _kind(item.token_type, item.text)
        key = item.text.lower() if kind in ("word", "symbol") else ""
        table = clause in ("from", "") and _precedes_table(before, tokens)
        if key in (")", "]", "}") and outer:
            clause, opener = outer.pop()
        elif key in _CLAUSES and before.key != "." and not _is_inner_from(key, opener, tokens):
            clause, table = "from" if "pivot" in key and not clause else key, False
        before = Token(kind, item.text, key, item.start, item.end + 1, clause, opener, table)
        if key in ("(", "[", "{"):
            outer.append((clause, opener))
            opener = tokens[-1].key if tokens and key == "(" else key
            clause = "from" if table else ""
        elif key in ("on", "using") and clause == "from" and _in_pivot(tokens):
            clause = "pivot"
        tokens.append(before)
    return Tokens(tokens)


@cache
def _tokenizer(dialect: str) -> type[Tokenizer]:
    # By default, all that follows EXPLAIN or SHOW would become one opaque token.
    base = Dialect.get_or_raise(dialect).tokenizer_class
    return type("WholeTokenizer", (base,), {"COMMANDS": set()})


def _kind(token_type: TokenType, text: str) -> Kind:
    if token_type is TokenType.IDENTIFIER:
        return "name"
    if token_type.name.endswith("STRING"):
        return "string"
    if token_type is TokenType.NUMBER:
        return "number"
    return "word" if token_type is TokenType.VAR or text[:1].isalpha() else "symbol"


def _is_inner_from(key: str, opener: str, earlier: list[Token]) -> bool:
    """True for the FROM of `extract(year from day)` and of `a is distinct from b`."""
    last = [token.key for token in earlier[-2:]]
    compares = last in (["is", "distinct"], ["not", "distinct"])
    return key == "from" and (compares or opener in _FUNCTIONS_WITH_FROM)


def _precedes_table(before: Token, earlier: list[Token]) -> bool:
    if before.key == "from":
        return not _is_inner_from("from", before.opener, earlier[-3:-1])
    if before.key == "(":
        return before.starts_table
    if before.key in ("desc", "show"):
        return len(earlier) == 1
    return before.key in _BEFORE_TABLE or (before.key == "," and before.clause == "from")


def _in_pivot(earlier: list[Token]) -> bool:
    """True just after `pivot orders`, where ON lists columns instead of joining."""
    return any("pivot" in token.key for token in earlier[-4:-1])
