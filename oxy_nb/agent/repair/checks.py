"""Queries that run and are probably wrong."""

from __future__ import annotations

from collections.abc import Iterator

from sqlglot import exp

from oxy_nb.agent.briefing.catalog import short_name
from oxy_nb.agent.repair.draft import Draft, Input, Resolved, Scope
from oxy_nb.agent.repair.grouping import aggregates, group_key
from oxy_nb.agent.repair.joins import is_unjoined, keys_differ, readers

MAX_ROWS_CHECKED = 200_000


def doubts(draft: Draft) -> list[str]:
    """Sentences for the model and the person alike. They hold no value from the data."""
    checks = (_missing_conditions, _wrong_keys, _repeated_rows, _division_by_itself)
    found = [text for scope in draft.scopes() for check in checks for text in check(scope)]
    return list(dict.fromkeys(found))


def _missing_conditions(scope: Scope) -> Iterator[str]:
    inputs = scope.inputs
    functions = aggregates(scope)
    if functions and all(map(_ignores_repeats, functions)) and not scope.select.args.get("group"):
        return
    for item in inputs[1:]:
        others = [other for other in inputs if other is not item and other.table]
        if not item.table or not is_unjoined(scope, item) or _is_one_row(item, scope):
            continue
        if many := [o.table for o in others if o.table and not _is_one_row(o, scope)]:
            yield (
                f"{item.table.name} has no join condition, so each of its rows is paired "
                f"with every row of {many[0].name}."
            )


def _wrong_keys(scope: Scope) -> Iterator[str]:
    for left, right in scope.equalities():
        if keys_differ(scope, left, right):
            names = [
                f"{t.name}.{c.name}" for _, t, c in filter(None, map(scope.resolve, (left, right)))
            ]
            yield f"The join pairs {names[0]} with {names[1]}, which identify different things."


def _repeated_rows(scope: Scope) -> Iterator[str]:
    if not scope.joins:
        return
    group = scope.select.args.get("group")
    keys = [group_key(key, scope) for key in group.expressions] if group else []
    if group and group.args.get("all"):
        keys = [item for item in scope.select.expressions if not aggregates(scope, item)]
    grouped = {owner.alias for key in keys for c in scope.columns(key) for owner in scope.owners(c)}
    functions = aggregates(scope)
    for function in functions:
        if not isinstance(function, exp.Sum | exp.Avg | exp.Count) or _ignores_repeats(function):
            continue
        columns = [c for c in scope.columns(function) if not _only_decides(c, function)]
        owners = {o.alias: o for c in columns for o in scope.owners(c)[:1]}
        # Counting a customer's id for each customer is a way of counting their orders.
        if not owners or (isinstance(function, exp.Count) and grouped & owners.keys()):
            continue
        # An average price for each customer is meant to weigh a product by its purchases.
        if isinstance(function, exp.Avg) and grouped - owners.keys():
            continue
        causes = [_multiplier(item, scope) for item in owners.values()]
        if all(causes) and causes[0]:
            yield (
                f"{function.sql(scope.draft.dialect)} may count the same row several times, "
                f"because the join repeats it for each matching row of {causes[0]}."
            )
    if not functions and not group and not scope.select.args.get("distinct"):
        cause = _multiplier(scope.inputs[0], scope)
        for item in scope.inputs[1:]:
            if item.table and item.table.name == cause and not readers(scope, item):
                yield f"Rows are repeated by the join with {cause}, from which nothing is read."


def _only_decides(column: exp.Column, function: exp.Expr) -> bool:
    """True for a column in the condition of a CASE, whose value is not what is added up."""
    return isinstance(column.find_ancestor(exp.Predicate, type(function)), exp.Predicate)


def _ignores_repeats(function: exp.Expr) -> bool:
    return isinstance(function, exp.Min | exp.Max) or function.find(exp.Distinct) is not None


def _multiplier(start: Input, scope: Scope) -> str | None:
    """A joined table that can have several rows for one row of `start`."""
    pairs = [
        (one, other)
        for left, right in scope.equalities()
        if (a := scope.resolve(left)) and (b := scope.resolve(right))
        for one, other in ((a, b), (b, a))
    ]
    pairs += _using_pairs(scope)
    reached = {start.alias}
    for _ in scope.joins:
        for item in scope.inputs:
            keys = [
                b[2].name for a, b in pairs if a[0].alias in reached and b[0].alias == item.alias
            ]
            if keys and item.table and item.alias not in reached:
                is_filter = item.join is not None and item.join.kind in ("SEMI", "ANTI")
                if not is_filter and _has_duplicates(item, [*keys, *_pinned(item, scope)], scope):
                    return short_name(item.table)
                reached.add(item.alias)
    return None


def _using_pairs(scope: Scope) -> Iterator[tuple[Resolved, Resolved]]:
    inputs, catalog = scope.inputs, scope.draft.catalog
    for place, item in enumerate(inputs):
        for name in (item.join.args.get("using") or []) if item.join else []:
            sides = [
                (other, other.table, column)
                for other in inputs[: place + 1]
                if other.table and (column := catalog.column(other.table, name.name))
            ]
            if len(sides) > 1 and sides[-1][0] is item:
                yield from ((sides[0], sides[-1]), (sides[-1], sides[0]))


def _pinned(item: Input, scope: Scope) -> list[str]:
    """The input's columns that a condition holds to one value."""
    clauses = [*scope.joins, *filter(None, [scope.select.args.get("where")])]
    return [
        found[2].name
        for clause in clauses
        for node in scope.own(exp.EQ, clause)
        if isinstance(node.expression, exp.Literal | exp.Boolean)
        and not node.find_ancestor(exp.Or)
        and (found := scope.resolve(node.this))
        and found[0].alias == item.alias
    ]


def _is_one_row(item: Input, scope: Scope) -> bool:
    return bool(scope.draft.catalog.schema.local) and not _has_duplicates(
        item, _pinned(item, scope), scope
    )


def _has_duplicates(item: Input, columns: list[str], scope: Scope) -> bool:
    table, draft = item.table, scope.draft
    assert table
    if table.primary_key and set(table.primary_key) <= set(columns):
        return False
    links = [link for link in draft.links if table.name in (link.table, link.parent)]
    if any(link.parent == table.name and set(link.referred) <= set(columns) for link in links):
        return False
    if not draft.catalog.schema.local:
        return any(link.table == table.name and list(link.columns) == columns for link in links)
    sample = draft.source.sample(table).get(columns[0]) if len(set(columns)) == 1 else None
    if sample and (sample.complete or not sample.unique):
        return not sample.unique
    keys = [exp.Column(this=draft.identifier(name)) for name in dict.fromkeys(columns)]
    rows = (
        exp.select(exp.alias_("1", "_one"), *keys)
        .from_(draft.table_node(table))
        .limit(MAX_ROWS_CHECKED)
    )
    repeated = exp.select("count(*)").from_(rows.subquery("t")).group_by(*keys)
    return bool(draft.source.probe(repeated.having("count(*) > 1").limit(1).sql(draft.dialect)))


def _division_by_itself(scope: Scope) -> Iterator[str]:
    for division in scope.own(exp.Div):
        top, bottom = (_core(side) for side in (division.this, division.expression))
        if top == bottom and isinstance(top, exp.AggFunc):
            yield (
                f"{top.sql(scope.draft.dialect)} is divided by itself. To count only some rows, "
                "put the condition inside the count: COUNT(CASE WHEN condition THEN 1 END)."
            )


def _core(node: exp.Expr) -> exp.Expr:
    """An operand without its casts, brackets and constant factors."""
    while True:
        if isinstance(node, exp.Mul) and node.this.is_number:
            node = node.expression
        elif isinstance(node, exp.Cast | exp.Paren | exp.Nullif) or (
            isinstance(node, exp.Mul) and node.expression.is_number
        ):
            node = node.this
        else:
            return node
