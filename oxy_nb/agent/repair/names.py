"""Tables and columns that a query names wrongly, or takes from the wrong place."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Iterator

from sqlglot import exp

from oxy_nb.agent.briefing.catalog import short_name
from oxy_nb.agent.briefing.joins import table_words
from oxy_nb.agent.briefing.words import name_words
from oxy_nb.agent.repair.draft import Draft, Input, Scope
from oxy_nb.agent.repair.joins import add_join
from oxy_nb.data.schema import Table

MIN_LIKENESS = 0.75

# Whether a table's column is what was written.
Test = Callable[[Table, str], bool]


def mend_tables(draft: Draft) -> None:
    for node in list(draft.tree.find_all(exp.Table)):
        if not node.name or draft.is_cte(node) or "." in node.name:
            continue
        table = draft.table_of(node)
        written = ".".join(part.sql(draft.dialect) for part in node.parts)
        if table and (written == table.sql_name or (node.db and not draft.may_guess)):
            continue
        if not table:
            tables = draft.catalog.schema.tables
            same = [t for t in tables if _plain(short_name(t)) == _plain(node.name)]
            same = same or (similar_tables(node.name, draft)[:1] if draft.may_guess else [])
            if len(same) != 1 or (node.db and not draft.may_guess):
                continue
            table = same[0]
        elif not node.db and table.name == table.sql_name == short_name(table):
            continue
        draft.changed(f"The table is {table.sql_name}, not {written}.")
        right = draft.table_node(table)
        used = any(c.table.lower() == node.name.lower() for c in draft.tree.find_all(exp.Column))
        if used and not node.alias and right.name.lower() != node.name.lower():
            node.set("alias", exp.TableAlias(this=node.this.copy()))
        for part in "this", "db", "catalog":
            node.set(part, right.args.get(part))


def similar_tables(name: str, draft: Draft) -> list[Table]:
    by_name = {short_name(table).lower(): table for table in draft.catalog.schema.tables}
    return [by_name[near] for near in difflib.get_close_matches(name.lower(), by_name, 3, 0.7)]


def mend_missing_from(scope: Scope) -> None:
    """Columns that are read from no table, where only one table has them all."""
    draft, columns = scope.draft, scope.columns()
    if scope.inputs or scope.outer or not columns or any(column.table for column in columns):
        return
    names = {column.name.lower() for column in columns}
    holders = [t for t in draft.catalog.schema.tables if names <= draft.catalog.column_names(t)]
    if len(holders) == 1 or (holders and draft.may_guess):
        draft.changed(f"Its columns are those of {holders[0].sql_name}.")
        scope.select.from_(draft.table_node(holders[0]), copy=False)


def mend_columns(scope: Scope, in_joins: bool) -> None:
    """Join conditions are mended apart from the rest, after the schema has had its say on them."""
    for column in scope.columns():
        if isinstance(column.find_ancestor(exp.Join, exp.Select), exp.Join) != in_joins:
            continue
        if scope.is_unknown(column):
            _relocate(column, scope)
        elif len(owners := scope.owners(column)) > 1 and not _is_output(column, scope):
            if item := _one_of(owners, column.name, scope):
                _point(column, item, column.name, scope)
        elif (found := scope.resolve(column)) and scope.draft.identifier(found[2].name).quoted:
            if not column.this.quoted:
                scope.draft.changed(f"The name {found[2].name} needs quotes.")
            column.set("this", scope.draft.identifier(found[2].name))


def _is_output(column: exp.Column, scope: Scope) -> bool:
    using = {name.name.lower() for join in scope.joins for name in join.args.get("using") or []}
    sorts = column.name.lower() in scope.aliases and column.find_ancestor(exp.Order) is not None
    return sorts or column.name.lower() in using


def _relocate(column: exp.Column, scope: Scope) -> None:
    draft = scope.draft
    if column.table and column.name.lower() in scope.aliases and column.find_ancestor(exp.Order):
        draft.changed(f"{column.name} is a name that the query itself gives.")
        column.set("table", None)
        return
    named = scope.named(column.table) if column.table else None
    meant = named.table if named else draft.catalog.table(column.table) if column.table else None
    own = [item for item in scope.inputs if meant and item.table is meant]
    tests = list(_tests(column.name, draft.may_guess))
    for rank, test in enumerate(tests):
        # `customer.customer_name` is surely that table's `name`, whoever else has such a column.
        for own_test in tests[:3] if rank == 0 else [test]:
            if _take(column, own, own_test, scope):
                return
        names = _columns(meant, test) if meant and not own else []
        if meant and len(names) == 1 and (item := add_join(scope, meant)):
            _point(column, item, names[0], scope)
            return
        if rivals := _rivals(meant, test, scope):
            if not draft.may_guess:
                return
            if item := add_join(scope, rivals[0]):
                _point(column, item, _columns(rivals[0], test)[0], scope)
                return
        if _take(column, scope.inputs, test, scope, exact=rank == 0):
            return
        holders = [(t, name) for t in draft.tables for name in _columns(t, test)]
        if any(item.table is table for item in scope.inputs for table, _ in holders):
            return
        if holder := _holder(holders, column, scope):
            alias = column.table if column.table and not named else ""
            if item := add_join(scope, holder[0], alias):
                _point(column, item, holder[1], scope)
                return
        if holders and not draft.may_guess:
            return
    _as_string(column, scope)


def _rivals(meant: Table | None, test: Test, scope: Scope) -> list[Table]:
    """`items.name` may mean the product that an item refers to, not the query's only `name`."""
    present = [item.table for item in scope.inputs if item.table]
    if not meant or not any(_columns(table, test) for table in present):
        return []
    parents = (link.parent for link in scope.draft.links if link.table == meant.name)
    tables = map(scope.draft.catalog.tables.__getitem__, parents)
    return [table for table in tables if table not in present and _columns(table, test)]


def _tests(written: str, may_guess: bool) -> Iterator[Test]:
    """Ever looser readings of a name. The first three leave no doubt."""
    words, plain = name_words(written), _plain(written)
    yield lambda table, name: name.lower() == written.lower()
    yield lambda table, name: _plain(name) == plain
    yield (
        lambda table, name: (
            "".join(table_words(table)) + _plain(name) == plain
            or "".join(table_words(table)) + plain == _plain(name)
        )
    )
    if may_guess:
        yield lambda table, name: set(words) < set(name_words(name)) and words != ("id",)
        yield (
            lambda table, name: (
                difflib.SequenceMatcher(None, plain, _plain(name)).ratio() >= MIN_LIKENESS
            )
        )


def _plain(name: str) -> str:
    return "".join(name_words(name))


def _columns(table: Table, test: Test) -> list[str]:
    return [column.name for column in table.columns if test(table, column.name)]


def _take(
    column: exp.Column, inputs: list[Input], test: Test, scope: Scope, exact: bool = False
) -> bool:
    found = [(item, name) for item in inputs if item.table for name in _columns(item.table, test)]
    if exact:
        found += [(i, column.name) for i in inputs if not i.table and i.has(column.name)]
    if len({name.lower() for _, name in found}) != 1:
        return False
    if item := _one_of([item for item, _ in found], found[0][1], scope):
        _point(column, item, found[0][1], scope)
    return item is not None


def _one_of(items: list[Input], name: str, scope: Scope) -> Input | None:
    """Where inner joins equate a column in all the inputs that have it, any of them will do."""
    equal = {items[0].alias.lower()}
    pairs = [
        {left.table.lower(), right.table.lower()}
        for left, right in scope.equalities()
        if left.name.lower() == right.name.lower() == name.lower()
        and not left.find_ancestor(exp.Or, exp.Not)
    ]
    for _ in items:
        equal.update(alias for pair in pairs if pair & equal for alias in pair)
    outer = any(join.side for join in scope.joins)
    same = all(item.alias.lower() in equal for item in items)
    return items[0] if len(items) == 1 or (same and (not outer or scope.draft.may_guess)) else None


def _holder(
    holders: list[tuple[Table, str]], column: exp.Column, scope: Scope
) -> tuple[Table, str] | None:
    """The one table outside the query that has the column. A guess goes by the alias's letter."""
    if len(holders) > 1 and scope.draft.may_guess and column.table:
        initials = column.table.lower().rstrip("0123456789")
        holders = [h for h in holders if "".join(w[0] for w in table_words(h[0])) == initials]
    return holders[0] if len(holders) == 1 else None


def _point(column: exp.Column, item: Input, name: str, scope: Scope) -> None:
    right = scope.draft.column(item, name)
    where = f"{item.table.name if item.table else item.alias}.{name}"
    scope.draft.changed(f"{column.sql(scope.draft.dialect)} is {where}.")
    column.replace(right)


def _as_string(column: exp.Column, scope: Scope) -> None:
    """`country = "Spain"` is a string in other dialects, and there is no such column."""
    parent = column.parent
    compared = isinstance(parent, exp.EQ | exp.NEQ | exp.Like | exp.ILike | exp.In)
    if compared and parent and parent.this is not column and column.this.quoted:
        found = scope.resolve(parent.this)
        sample = scope.draft.source.sample(found[1]).get(found[2].name) if found else None
        stored = sample is not None and column.name.casefold() in sample.lines.split("\n")
        if not column.table and (stored or scope.draft.may_guess):
            scope.draft.changed("A string takes single quotes.")
            column.replace(exp.Literal.string(column.name))
