"""Joins that are missing, name columns that do not exist, or pair keys that do not belong."""

from __future__ import annotations

from sqlglot import exp

from oxy_nb.agent.briefing.joins import Link
from oxy_nb.agent.briefing.paths import Path, shortest_paths
from oxy_nb.agent.briefing.words import name_words
from oxy_nb.agent.repair.draft import Draft, Input, Scope
from oxy_nb.data.schema import Table

Key = tuple[str, str]


def path_to(table: Table, inputs: list[Input], draft: Draft) -> Path | None:
    """The only shortest way to join a table. A guess takes the first of several."""
    names = [item.table.name for item in inputs if item.table]
    if table.name in names:
        return None
    paths = shortest_paths(draft.links, list(dict.fromkeys(reversed(names))), table.name)
    if not paths or (not draft.may_guess and len(paths) > 1):
        return None
    starts_twice = any(names.count(name) > 1 for name in (paths[0][0].table, paths[0][0].parent))
    return None if starts_twice else paths[0]


def add_join(scope: Scope, table: Table, alias: str = "") -> Input | None:
    """Join a table that the query reads from but forgot."""
    draft = scope.draft
    if (path := path_to(table, scope.inputs, draft)) is None:
        return None
    # Joining the many side changes what a count or a sum means, and so is the model's to decide.
    if not draft.may_guess and _multiplies(scope, table, path):
        return None
    node = draft.table_node(table)
    join = exp.Join(this=exp.alias_(node, alias, table=True) if alias else node)
    if any(other.side for other in scope.joins):
        join.set("side", "LEFT")
    scope.select.append("joins", join)
    _connect(scope, scope.inputs[-1], path)
    return scope.inputs[-1]


def _multiplies(scope: Scope, goal: Table, path: Path) -> bool:
    reached = {item.table.name for item in scope.inputs if item.table}
    downwards = False
    for link in path:
        downwards |= link.parent in reached
        reached |= {link.table, link.parent}
    plain = [
        function
        for function in scope.own(exp.AggFunc)
        if not isinstance(function, exp.Min | exp.Max) and not function.find(exp.Distinct)
    ]
    return downwards and any(
        function.find(exp.Star) or any(scope.owners(c) for c in scope.columns(function))
        for function in plain
    )


def mend_joins(scope: Scope) -> None:
    """Give each join whose condition cannot be meant the one that the schema has for it."""
    for join in scope.joins:
        inputs = scope.inputs
        item = next(item for item in inputs if item.join is join)
        if not item.table or not (faults := _faults(scope, item)):
            continue
        later = inputs[inputs.index(item) + 1 :]
        if scope.draft.may_guess and drop_if_unread(scope, item):
            continue
        if (path := path_to(item.table, inputs[: inputs.index(item)], scope.draft)) is None:
            continue
        for fault in faults:
            _remove(fault)
        _connect(scope, item, path, later)


def _faults(scope: Scope, item: Input) -> list[exp.Expr]:
    """The parts of a join's condition to replace; the join itself if it lacks one."""
    join, guess = item.join, scope.draft.may_guess
    assert join
    if not (condition := join.args.get("on")):
        using = [name.name for name in join.args.get("using") or []]
        earlier = [other for other in scope.inputs if other.join is not join]
        if using and not all(item.has(n) and any(o.has(n) for o in earlier) for n in using):
            return [join]
        return [join] if guess and is_unjoined(scope, item) else []
    parts = list(condition.flatten()) if isinstance(condition, exp.And) else [condition]
    aliases = [other.alias.lower() for other in scope.inputs]
    ahead = aliases[aliases.index(item.alias.lower()) + 1 :]
    faults: list[exp.Expr] = [
        part
        for part in parts
        if isinstance(part, exp.EQ)
        and isinstance(part.this, exp.Column)
        and isinstance(part.expression, exp.Column)
        and (
            any(scope.is_unknown(c) or c.table.lower() in ahead for c in scope.columns(part))
            or (guess and keys_differ(scope, part.this, part.expression))
        )
    ]
    return faults or ([join] if guess and is_unjoined(scope, item) else [])


def _remove(part: exp.Expr) -> None:
    if isinstance(part, exp.Join):
        part.set("using", None)
    elif isinstance(parent := part.parent, exp.And):
        parent.replace(parent.expression if parent.this is part else parent.this)
    else:
        part.pop()


def _connect(scope: Scope, item: Input, path: Path, later: list[Input] | None = None) -> None:
    """Join `item` along `path`, bringing in the tables on the way or moving them up."""
    draft, join = scope.draft, item.join
    assert join
    assert item.table
    for link in path:
        inputs = scope.inputs
        place = next(index for index, other in enumerate(inputs) if other.join is join)
        earlier = {other.table.name: other for other in inputs[:place] if other.table}
        name = link.parent if link.table in earlier else link.table
        step = join
        if name != item.table.name:
            moved = next((o.join for o in later or [] if o.table and o.table.name == name), None)
            step = moved or exp.Join(this=draft.table_node(draft.catalog.tables[name]))
            step.set("on", _filters_of(scope, step))
            step.set("side", step.side or join.side or None)
            joins = [other for other in scope.joins if other is not step]
            joins.insert(place - 1, step)
            scope.select.set("joins", joins)
        sides = earlier | {name: next(other for other in scope.inputs if other.join is step)}
        step.set("on", exp.and_(_condition(link, sides, draft), step.args.get("on")))
        draft.changed(f"{name} is joined on {link.condition(draft.catalog)}.")


def _filters_of(scope: Scope, join: exp.Join) -> exp.Expr | None:
    """A join's conditions, less those that pair two columns."""
    condition = join.args.get("on")
    parts = condition.flatten() if isinstance(condition, exp.And) else filter(None, [condition])
    kept = [part for part in parts if len(scope.columns(part)) < 2]
    return exp.and_(*kept) if kept else None


def _condition(link: Link, sides: dict[str, Input], draft: Draft) -> exp.Expr:
    return exp.and_(
        *(
            draft.column(sides[link.table], column).eq(draft.column(sides[link.parent], key))
            for column, key in zip(link.columns, link.referred, strict=True)
        )
    )


def readers(scope: Scope, item: Input) -> list[exp.Expr]:
    """The nodes outside its own join that read an input."""
    columns = [
        column
        for column in scope.select.find_all(exp.Column)
        if column.table.lower() == item.alias.lower()
        or (not column.table and item.has(column.name))
    ]
    stars = [star for star in scope.own(exp.Star) if not isinstance(star.parent, exp.Column)]
    outside = [c for c in columns if not item.join or c.find_ancestor(exp.Join) is not item.join]
    return [*outside, *stars]


def drop_if_unread(scope: Scope, item: Input) -> bool:
    join = item.join
    if not join or not item.table or readers(scope, item) or _filters_of(scope, join):
        return False
    join.pop()
    scope.draft.changed(f"Nothing is read from {item.table.name}, so it need not be joined.")
    return True


def is_unjoined(scope: Scope, item: Input) -> bool:
    """True if no condition ties an input to another, and the query did not say CROSS JOIN."""
    join = item.join
    if not join or join.kind == "CROSS" or join.method or join.args.get("using"):
        return False
    clauses = [*scope.joins, *filter(None, [scope.select.args.get("where")])]
    for clause in clauses:
        for predicate in scope.own(exp.Expr, clause):
            if isinstance(predicate, exp.Predicate | exp.Func):
                owners = [scope.owners(column) for column in predicate.find_all(exp.Column)]
                aliases = {found[0].alias if found else "?" for found in owners}
                if (
                    item.alias in aliases
                    and len(aliases) > 1
                    and not isinstance(predicate, exp.And)
                ):
                    return False
    return True


def keys_differ(scope: Scope, left: exp.Column, right: exp.Column) -> bool:
    """True if the two columns identify different things, such as an order and a product."""
    one, other = scope.resolve(left), scope.resolve(right)
    if not one or not other or one[2].name.lower() == other[2].name.lower() != "id":
        return False
    parents = {
        (link.table, column): (link.parent, key)
        for link in scope.draft.links
        for column, key in zip(link.columns, link.referred, strict=True)
    }
    keys = [_root((table.name, column.name), parents) for _, table, column in (one, other)]
    known = [key in parents.values() for key in keys]
    is_own_id = [key[1].lower() == "id" or _is_named_after_table(key) for key in keys]
    return keys[0] != keys[1] and any(known) and all(map(max, known, is_own_id))


def _root(key: Key, parents: dict[Key, Key]) -> Key:
    for _ in range(len(parents)):
        if key not in parents:
            break
        key = parents[key]
    return key


def _is_named_after_table(key: Key) -> bool:
    return name_words(key[1]) == (*name_words(key[0].rpartition(".")[2]), "id")
