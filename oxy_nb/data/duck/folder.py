"""A folder of data files."""

from __future__ import annotations

from contextlib import contextmanager

from oxy_nb.config.storage import stamp
from oxy_nb.data.duck.catalog import columns_of, simple_table
from oxy_nb.data.duck.engine import Engine, Settings
from oxy_nb.data.duck.quoting import quoted, text
from oxy_nb.data.duck.references import references


class Folder:
    def __init__(self, path, config, files):
        self.path, self.files, self.known = path, files, None

    def listed(self):
        found = sorted(self.path.iterdir()) if self.path else []
        return [p for p in found if p.suffix in (".csv", ".parquet", ".json")]

    def version(self):
        return tuple((p, stamp(p)) for p in self.listed())

    def state(self):
        if self.known is None or self.known[0] != self.version():
            engine = Engine(Settings.of(self.files.defaults), [str(p) for p in self.listed()])
            for p in self.listed():
                engine.connection.execute(
                    f"create or replace view {quoted(p.stem)} as from {text(p)}"
                )
            tables = tuple(
                simple_table(p.stem, columns_of(engine.connection, quoted(p.stem)), None)
                for p in self.listed()
            )
            self.known = self.version(), engine, tables
        return self.known

    def tables(self, run):
        return self.state()[2]

    def has_table(self, name, run):
        return any(p.stem == name for p in self.listed())

    @contextmanager
    def session(self, sql, run):
        names = {n: p.stem for p in self.listed() for n in (p.name, p.name.replace(".", "_"))}
        for found in reversed(references(sql).found):
            if found.names[0] in names:
                sql = sql[: found.start] + quoted(names[found.names[0]]) + sql[found.end :]
        with self.state()[1].cursor() as cursor:
            yield cursor, sql

    def close(self):
        self.known = None
