"""Aggregates that lack their GROUP BY, stand in the wrong clause, or are given text."""

from __future__ import annotations

import re

from sqlglot import exp

from oxy_nb.agent.repair.draft import Scope

_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_ARITHMETIC = (exp.Sum, exp.Avg, exp.Add, exp.Sub, exp.Mul, exp.Div)
_ORDERING = (exp.GT, exp.GTE, exp.LT, exp.LTE)


def aggregates(scope: Scope, within: exp.Expr | None = None) -> list[exp.Expr]:
    found = scope.own(exp.AggFunc, within)
    return [node for node in found if not isinstance(_with_filter(node).parent, exp.Window)]


def _with_filter(node: exp.Expr) -> exp.Expr:
    return node.parent if isinstance(node.parent, exp.Filter | exp.IgnoreNulls) else node


def mend_where(scope: Scope) -> None:
    """A condition on an aggregate belongs in HAVING."""
    where = scope.select.args.get("where")
    if not where or not aggregates(scope, where) or not scope.select.args.get("group"):
        return
    parts = list(where.this.flatten()) if isinstance(where.this, exp.And) else [where.this]
    where.pop()
    for part in parts:
        clause = scope.select.having if aggregates(scope, part) else scope.select.where
        clause(part, copy=False)
    scope.draft.changed("A condition on an aggregate belongs in HAVING.")


def mend_grouping(scope: Scope) -> None:
    select, draft = scope.select, scope.draft
    group = select.args.get("group")
    functions = aggregates(scope)
    if not (functions or group) or select.is_star or not scope.is_transparent:
        return
    if group and (group.args.get("all") or group.find(exp.Rollup, exp.Cube, exp.GroupingSets)):
        return
    keys = [group_key(key, scope) for key in (group.expressions if group else [])]
    loose = [item.unalias() for item in select.expressions if _is_loose(item, keys, scope)]
    if not loose:
        return
    if not group and len(functions) == 1 and isinstance(functions[0], exp.Min | exp.Max):
        # `SELECT name, max(price)` may ask for the dearest one, or for each one's highest price.
        if draft.may_guess and functions[0].this:
            _as_top_row(scope, functions[0])
        return
    mixed = [item for item in loose if aggregates(scope, item)]
    # More keys make more groups, unless each follows from a key that is there already.
    sure = not mixed and (not group or all(_follows(item, keys, scope) for item in loose))
    if sure or draft.may_guess:
        for item in loose:
            parts = _bare_columns(item, keys, scope) if item in mixed else [item]
            select.group_by(*(part.copy() for part in parts), copy=False)
        draft.changed("Every column outside an aggregate must be in GROUP BY.")


def group_key(key: exp.Expr, scope: Scope) -> exp.Expr:
    """The expression behind `GROUP BY 1` or an alias."""
    items = scope.select.expressions
    if key.is_int and 0 < int(key.name) <= len(items):
        numbered: exp.Expr = items[int(key.name) - 1].unalias()
        return numbered
    if isinstance(key, exp.Column) and not key.table and not scope.owners(key):
        return next((i.unalias() for i in items if i.alias.lower() == key.name.lower()), key)
    return key


def _is_loose(item: exp.Expr, keys: list[exp.Expr], scope: Scope) -> bool:
    return not item.find(exp.Window) and bool(_bare_columns(item, keys, scope))


def _bare_columns(item: exp.Expr, keys: list[exp.Expr], scope: Scope) -> list[exp.Expr]:
    def is_grouped(node: exp.Expr) -> bool:
        if isinstance(node, exp.AggFunc | exp.Filter | exp.Query | exp.WithinGroup):
            return True
        return any(node == key or _same_column(node, key, scope) for key in keys)

    nodes = item.walk(prune=is_grouped)
    columns = [node for node in nodes if isinstance(node, exp.Column) and not is_grouped(node)]
    return [column for column in columns if scope.owners(column)]


def _same_column(one: exp.Expr, other: exp.Expr, scope: Scope) -> bool:
    if not isinstance(one, exp.Column) or not isinstance(other, exp.Column):
        return False
    owners = [[item.alias for item in scope.owners(column)] for column in (one, other)]
    return one.name.lower() == other.name.lower() and owners[0] == owners[1]


def _follows(item: exp.Expr, keys: list[exp.Expr], scope: Scope) -> bool:
    keys = keys + [
        other
        for pair in scope.equalities()
        for one, other in (pair, pair[::-1])
        if any(_same_column(one, key, scope) for key in keys)
    ]
    fixed = set()
    for found in filter(None, map(scope.resolve, keys)):
        sample = scope.draft.source.sample(found[1]).get(found[2].name)
        if found[1].primary_key == (found[2].name,) or (
            sample and sample.complete and sample.unique
        ):
            fixed.add(found[0].alias)
    return all(
        scope.owners(column)[0].alias in fixed or any(_same_column(column, k, scope) for k in keys)
        for column in scope.columns(item)
        if scope.owners(column)
    )


def _as_top_row(scope: Scope, function: exp.Expr) -> None:
    order = exp.Ordered(this=function.this.copy(), desc=isinstance(function, exp.Max))
    function.replace(function.this)
    scope.select.order_by(order, append=False, copy=False)
    if not scope.select.args.get("limit"):
        scope.select.limit(1, copy=False)
    scope.draft.changed("For the row with the highest or lowest value, sort and take the first.")


def mend_numbers_in_text(scope: Scope) -> None:
    """A text column that holds only numbers is cast where the query computes with it."""
    for column in scope.columns():
        parent = column.parent
        compared = isinstance(parent, _ORDERING) and any(
            n.is_number for n in parent.iter_expressions()
        )
        if (compared or isinstance(parent, _ARITHMETIC)) and (found := scope.resolve(column)):
            sample = scope.draft.source.sample(found[1]).get(found[2].name)
            if sample and sample.texts and all(map(_NUMBER.fullmatch, sample.texts)):
                column.replace(exp.cast(column.copy(), "DOUBLE"))
                scope.draft.changed(f"{found[1].name}.{found[2].name} holds numbers as text.")
