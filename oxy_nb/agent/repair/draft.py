"""A query that is being mended, and the tables that each of its SELECTs reads."""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from functools import cached_property

import sqlglot
from sqlglot import exp

from oxy_nb.agent.briefing.joins import Link
from oxy_nb.agent.briefing.source import Source
from oxy_nb.data.schema import Column, Table

# Above this, only the query's own tables and their neighbours are considered.
MAX_TABLES = 60


def parsed(sql: str, dialect: str) -> exp.Query | None:
    try:
        statements = [s for s in sqlglot.parse(sql, dialect or None) if s is not None]
    except (sqlglot.errors.SqlglotError, RecursionError):
        return None
    statements = [s for s in statements if not isinstance(s, exp.Semicolon)]
    return statements[0] if len(statements) == 1 and isinstance(statements[0], exp.Query) else None


@dataclass(frozen=True, eq=False)
class Input:
    """One item of a FROM clause."""

    alias: str
    node: exp.Expr
    # `None` for a subquery, a CTE or a function.
    table: Table | None
    # In lower case; `None` if they cannot be known.
    names: Set[str] | None

    @property
    def join(self) -> exp.Join | None:
        return self.node.parent if isinstance(self.node.parent, exp.Join) else None

    def has(self, name: str) -> bool:
        return self.names is not None and name.lower() in self.names


Resolved = tuple[Input, Table, Column]


class Draft:
    def __init__(self, tree: exp.Query, source: Source, may_guess: bool = False) -> None:
        """A draft that `may_guess` is only ever suggested to the model, and never run for it."""
        self.tree, self.source, self.catalog = tree, source, source.catalog
        self.dialect = source.catalog.schema.sqlglot_dialect or None
        self.may_guess = may_guess
        # Why it was changed, a sentence each.
        self.reasons: list[str] = []

    def changed(self, reason: str) -> None:
        if reason not in self.reasons:
            self.reasons.append(reason)

    def sql(self, pretty: bool = False) -> str:
        return self.tree.sql(self.dialect, pretty=pretty)

    def scopes(self) -> Iterator[Scope]:
        """Inner ones first, since their columns are what the outer ones see."""
        for select in reversed(list(self.tree.find_all(exp.Select))):
            yield Scope(select, self)

    @cached_property
    def ctes(self) -> dict[str, exp.CTE]:
        return {cte.alias.lower(): cte for cte in self.tree.find_all(exp.CTE)}

    def table_of(self, node: exp.Expr) -> Table | None:
        if not isinstance(node, exp.Table) or not node.name or self.is_cte(node):
            return None
        return self.catalog.table(".".join(part.name for part in node.parts))

    def is_cte(self, node: exp.Table) -> bool:
        cte = None if node.db else self.ctes.get(node.name.lower())
        # Inside a CTE that is named after a table, the name still means the table.
        return cte is not None and not (
            node.find_ancestor(exp.CTE) is cte and self.catalog.table(node.name)
        )

    @cached_property
    def tables(self) -> Sequence[Table]:
        if len(self.catalog.tables) <= MAX_TABLES:
            return self.catalog.schema.tables
        names = [t.name for node in self.tree.find_all(exp.Table) if (t := self.table_of(node))]
        for _ in range(2):
            links = [
                link for name in names for link in self.source.named_links.by_table.get(name, [])
            ]
            near = [name for link in links for name in (link.parent, link.table)]
            names = list(dict.fromkeys(names + near))[:MAX_TABLES]
        return [self.catalog.tables[name] for name in names]

    @cached_property
    def links(self) -> list[Link]:
        return self.source.links(self.tables)

    def identifier(self, name: str) -> exp.Identifier:
        return exp.to_identifier(name, quoted=self.catalog.quoted(name) != name)

    def column(self, item: Input, name: str) -> exp.Column:
        alias = item.node.args.get("alias")
        own = alias.this if alias else item.node.this
        return exp.Column(this=self.identifier(name), table=own.copy() if item.alias else None)

    def table_node(self, table: Table) -> exp.Table:
        return exp.to_table(table.sql_name, dialect=self.dialect)


class Scope:
    """One SELECT. Nothing is cached, so that it stays true while the tree is changed."""

    def __init__(self, select: exp.Select, draft: Draft) -> None:
        self.select, self.draft = select, draft

    @property
    def joins(self) -> list[exp.Join]:
        return list(self.select.args.get("joins") or [])

    @property
    def inputs(self) -> list[Input]:
        first = self.select.args.get("from_")
        return [self._input(part.this) for part in [*([first] if first else []), *self.joins]]

    @property
    def outer(self) -> Scope | None:
        parent = self.select.find_ancestor(exp.Select, exp.CTE)
        return Scope(parent, self.draft) if isinstance(parent, exp.Select) else None

    @property
    def aliases(self) -> set[str]:
        return {item.alias.lower() for item in self.select.expressions if item.alias}

    @property
    def is_transparent(self) -> bool:
        """True if every column that it could read is known."""
        known = all(item.names is not None for item in self.inputs)
        return known and not self.select.args.get("laterals") and not self.select.find(exp.Pivot)

    def own(self, kind: type[exp.Expr], within: exp.Expr | None = None) -> list[exp.Expr]:
        """Nodes of a kind, outside subqueries and lambdas."""
        root = within or self.select
        nodes = root.walk(prune=lambda n: n is not root and isinstance(n, exp.Query | exp.Lambda))
        return [node for node in nodes if isinstance(node, kind)]

    def columns(self, within: exp.Expr | None = None) -> list[exp.Column]:
        found = self.own(exp.Column, within)
        return [c for c in found if isinstance(c, exp.Column) and not c.is_star and not c.db]

    def named(self, alias: str) -> Input | None:
        found = next((item for item in self.inputs if item.alias.lower() == alias.lower()), None)
        return found or (self.outer.named(alias) if self.outer else None)

    def owners(self, column: exp.Column) -> list[Input]:
        """The inputs that the engine could take a column from. One is right, and two ambiguous."""
        if column.table:
            item = self.named(column.table)
            return [item] if item and item.has(column.name) else []
        found = [item for item in self.inputs if item.has(column.name)]
        return found or (self.outer.owners(column) if self.outer else [])

    def resolve(self, node: exp.Expr) -> Resolved | None:
        """The table's column that a node reads, if it is a plain column."""
        owners = self.owners(node) if isinstance(node, exp.Column) else []
        if owners and (table := owners[0].table):
            column = self.draft.catalog.column(table, node.name)
            return (owners[0], table, column) if column else None
        return None

    def is_unknown(self, column: exp.Column) -> bool:
        if self.owners(column):
            return False
        if not column.table:
            is_alias = column.name.lower() in self.aliases and not _defines(column)
            return self.is_transparent and not is_alias and not self.named(column.name)
        if item := self.named(column.table):
            return item.names is not None
        # `address.city` may be the field of a struct.
        return not self.owners(exp.column(column.table))

    def equalities(self) -> list[tuple[exp.Column, exp.Column]]:
        """The pairs of columns that its joins and its WHERE equate."""
        clauses = [*self.joins, *filter(None, [self.select.args.get("where")])]
        return [
            (node.this, node.expression)
            for clause in clauses
            for node in self.own(exp.EQ, clause)
            if isinstance(node.this, exp.Column) and isinstance(node.expression, exp.Column)
        ]

    def _input(self, node: exp.Expr) -> Input:
        names: Set[str] | None = None
        table = self.draft.table_of(node)
        query = node
        if isinstance(node, exp.Table) and self.draft.is_cte(node):
            query = self.draft.ctes[node.name.lower()]
        if node.alias_column_names or query.alias_column_names:
            table = None
        elif table:
            names = self.draft.catalog.column_names(table)
        elif isinstance(query, exp.Subquery | exp.CTE) and isinstance(query.this, exp.Query):
            selected = query.this.selects
            if all(isinstance(s, exp.Alias | exp.Column) and not s.is_star for s in selected):
                names = frozenset(s.alias_or_name.lower() for s in selected)
        # DuckDB calls 'orders.csv' by its stem.
        return Input(node.alias or node.name.partition(".")[0], node, table, names)


def _defines(column: exp.Column) -> bool:
    alias = column.find_ancestor(exp.Alias)
    return alias is not None and alias.alias.lower() == column.name.lower()
