"""What SQL expects at the place where a template printed something."""

from __future__ import annotations

from enum import Enum, auto

from oxy_nb.data.tokens import Token, Tokens


class Position(Enum):
    # Only a name or keyword makes sense: `from X`, `order by X X`, `sum(X)`.
    NAME = auto()
    # `= X`, `in (X)`, `like X`, `then X`.
    VALUE = auto()
    # `limit X`, `2 * X`.
    NUMBER = auto()
    # `select X`, `lower(X)`, `where X = 1`: a column or a value.
    EITHER = auto()


TYPED_LITERALS = {"date", "time", "timestamp", "timestamptz", "datetime"}
_COMPARISONS = {"=", "==", "<>", "!=", "<", ">", "<=", ">=", "<=>"}
_ARITHMETIC = {"+", "-", "*", "/", "//", "%", "^"}
_BEFORE_NUMBER = {"limit", "offset", "top", "sample", "first", "next"}
_BEFORE_VALUE = {
    *_COMPARISONS,
    *("like", "ilike", "rlike", "glob", "similar to", "regexp", "~", "~*", "escape", "in"),
    *TYPED_LITERALS,
    *("between", "then", "else", "interval", "zone"),
    *("->", "->>", ":", ":=", "=>", "[", "values"),
}
_BEFORE_EXPRESSION = {
    *("select", "distinct", "all", "where", "and", "or", "not", "on", "when", "having"),
    *("qualify", "case", "from"),
}
_BY = {"group by", "order by", "partition by"}
_OF_COLUMNS = {
    *("sum", "avg", "min", "max", "count", "median", "mode", "stddev", "variance", "any_value"),
    *("string_agg", "array_agg", "list", "arg_max", "arg_min", "lag", "lead", "quantile_cont"),
    *("using", "exclude", "except", "rollup", "cube", "extract"),
}
_ENDS_PREDICATE = {*_BEFORE_EXPRESSION, *_BY, "join"} - {"not", "distinct", "from"}


def position(tokens: Tokens, index: int) -> Position:
    token, before, after = tokens[index], tokens.at(index - 1), tokens.at(index + 1)
    if token.starts_table or before.key in (".", "::", "as") or after.key in (".", "("):
        return Position.NAME
    if before.key in _BEFORE_NUMBER or (token.clause == "limit" and before.key == ","):
        return Position.NUMBER
    if before.key in _BY or (before.key == "," and token.clause in _BY):
        return Position.NAME
    if before.key in ("(", "distinct") and token.opener in _OF_COLUMNS:
        return Position.NAME
    if _is_column_named_like_a_type(tokens, index - 1) or not _expects_operand(before):
        return Position.NAME
    if before.key in _BEFORE_VALUE or _follows_comparison(tokens, index):
        return Position.NUMBER if in_arithmetic(tokens, index) else Position.VALUE
    return Position.EITHER


def in_arithmetic(tokens: Tokens, index: int) -> bool:
    before, after = tokens.at(index - 1), tokens.at(index + 1)
    return before.key in _ARITHMETIC or after.key in _ARITHMETIC


def is_later_argument(tokens: Tokens, index: int) -> bool:
    """True for `contains(name, X)` and `coalesce(name, X)`."""
    token = tokens[index]
    return tokens.at(index - 1).key == "," and not token.clause and token.opener not in _OF_COLUMNS


def compared_with(tokens: Tokens, index: int) -> Token:
    """The token on the other side of `a = X`, `a in (1, X)`, `a between 1 and X` or `X = a`."""
    if tokens.at(index + 1).key in _COMPARISONS:
        return tokens.at(index + 4 if tokens.at(index + 3).key == "." else index + 2)
    operator = _comparison_before(tokens, index) or 0
    return tokens.at(operator - 2 if tokens.at(operator - 1).key == "not" else operator - 1)


def _expects_operand(before: Token) -> bool:
    if before.kind == "symbol":
        return before.key not in (")", "]", "}", "", ";")
    return before.key in _BEFORE_VALUE or before.key in _BEFORE_EXPRESSION


def _is_column_named_like_a_type(tokens: Tokens, index: int) -> bool:
    """True for the `date` of `order by date X`."""
    return tokens.at(index).clause in _BY and tokens.at(index).key in TYPED_LITERALS


def _follows_comparison(tokens: Tokens, index: int) -> bool:
    return tokens[index].clause == "values" or _comparison_before(tokens, index) is not None


def _comparison_before(tokens: Tokens, index: int) -> int | None:
    """The place of the operator whose right side this token is part of."""
    depth = 0
    for place in range(index - 1, -1, -1):
        token = tokens[place]
        depth += (token.key in (")", "]")) - (token.key in ("(", "[") and depth > 0)
        if depth:
            continue
        if token.key in _COMPARISONS or token.key in ("like", "ilike", "in", "between", "values"):
            return place
        if token.key == "from" and tokens.at(place - 1).key == "distinct":
            return place - 2
        if token.key == "and" and _closes_between(tokens, place):
            continue
        if token.key in _ENDS_PREDICATE or (token.key == "," and token.clause):
            return None
    return None


def _closes_between(tokens: Tokens, index: int) -> bool:
    keys = (tokens[place].key for place in range(index - 1, -1, -1))
    return next((key for key in keys if key in ("between", "and", "where")), "") == "between"
