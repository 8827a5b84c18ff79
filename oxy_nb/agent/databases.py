"""`databases` in a template, in the manual's shape and the real one."""

from __future__ import annotations

import glob
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from oxy_nb.agent.briefing.source import SNAPSHOTS
from oxy_nb.agent.context import Namespace
from oxy_nb.agent.privacy import without_samples
from oxy_nb.config.files import ProjectFiles
from oxy_nb.config.kinds import kind_of
from oxy_nb.config.templates import show
from oxy_nb.config.yaml_source import dump_yaml
from oxy_nb.data.schema import Table
from oxy_nb.errors import DataError, ProjectError
from oxy_nb.run import Run

_DIALECTS = {"redshift": "postgres", "motherduck": "duckdb"}


def databases(
    files: ProjectFiles, describe: Callable[[str], tuple[str, Mapping[Table, str]]], run: Run
) -> Namespace:
    """`describe(name)` gives a database's dialect, and the DDL of the tables that fit a prompt."""
    loaders = {
        config.name: partial(_Database, config.name, config.type, files, describe, run)
        for config in files.config.databases
    }
    return Namespace("databases", loaders, run)


class _Database:
    """A template that only asks for the dialect opens no connection."""

    def __init__(
        self,
        name: str,
        kind: str,
        files: ProjectFiles,
        describe: Callable[[str], tuple[str, Mapping[Table, str]]],
        run: Run,
    ) -> None:
        self.name = name
        self._kind, self._files, self._describe, self._run = kind, files, describe, run
        self._found: dict[str, Mapping[Table, str] | list[str]] | None = None

    @property
    def dialect(self) -> str:
        if self._kind == "sqlalchemy":
            try:
                return self._describe(self.name)[0]
            except (DataError, ProjectError) as error:
                self._run.warn(f"The dialect of `databases.{self.name}` is unknown. {error}")
                return ""
        return _DIALECTS.get(self._kind, self._kind)

    @property
    def tables(self) -> list[str]:
        return ["\n".join(_statements(tables)) for tables in self._datasets().values()]

    @property
    def datasets(self) -> Mapping[str, Any]:
        found = {
            name: {
                "dataset": name,
                "ddl": "\n".join(_statements(tables)),
                "semantic_info": _SemanticInfo(partial(self._semantic_info, name)),
            }
            for name, tables in self._datasets().items()
        }
        return _DuckDatasets(found) if self._kind == "duckdb" else found

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for name, tables in self._datasets().items():
            yield {"dataset": name, "dialect": self.dialect, "tables": _statements(tables)}

    def __getitem__(self, index: int) -> dict[str, Any]:
        return list(self)[index]

    def __len__(self) -> int:
        return len(self._datasets())

    def __bool__(self) -> bool:
        return True

    def __str__(self) -> str:
        return show({"name": self.name, "dialect": self.dialect, "tables": self.tables})

    def _datasets(self) -> dict[str, Mapping[Table, str] | list[str]]:
        if self._found is None:
            try:
                live: dict[str, dict[Table, str]] = {}
                for table, ddl in self._describe(self.name)[1].items():
                    live.setdefault(table.dataset, {})[table] = ddl
                self._found = {**live}
            except (DataError, ProjectError) as error:
                self._found = {**self._snapshot()}
                outcome = f"comes from {SNAPSHOTS}/" if self._found else "has no tables to print"
                self._run.warn(f"`databases.{self.name}` {outcome}. {error}")
        return self._found

    def _snapshot(self) -> dict[str, list[str]]:
        folder = f"{SNAPSHOTS}/{glob.escape(self.name)}"
        found = {PurePosixPath(p).parts[2]: [""] for p in self._files.glob(f"{folder}/*/models/*")}
        for path in self._files.glob(f"{folder}/*.sql"):
            statements = re.split(r"(?<=;)\s*\n", self._files.read(path).strip())
            found[PurePosixPath(path).stem] = statements
        return found

    def _semantic_info(self, dataset: str) -> dict[str, str]:
        """Committed models, and one written from the schema for each table that has none."""
        tables = self._datasets()[dataset]
        live = {t.name.rpartition(".")[2]: t for t in tables} if isinstance(tables, Mapping) else {}
        info = {name: _as_model(table, self.name) for name, table in live.items()}
        folders = "*" if self._kind == "duckdb" and dataset == "main" else glob.escape(dataset)
        private = self._files.defaults.share_with_model == "schema"
        for path in self._files.glob(f"{SNAPSHOTS}/{glob.escape(self.name)}/{folders}/models/*"):
            name = PurePosixPath(path).name.rsplit(".", 2)[0]
            stem = re.sub(r"[._](csv|parquet)$", "", name)
            if kind_of(path) == "semantic model" and (not live or name in live or stem in live):
                info.pop(stem, None)
                text = self._files.read(path)
                info[name] = without_samples(text, path) if private else text
        return info


def _statements(tables: Mapping[Table, str] | Sequence[str]) -> list[str]:
    return list(tables.values() if isinstance(tables, Mapping) else tables)


def _as_model(table: Table, database: str) -> str:
    dimensions = [
        {"name": c.name, "type": c.type, **({"description": c.comment} if c.comment else {})}
        for c in table.columns
    ]
    return dump_yaml({"table": table.sql_name, "database": database, "dimensions": dimensions})


class _DuckDatasets(dict[str, Any]):
    """DuckDB's default dataset is `duckdb` in Oxy 0.2 and `main` in 0.5."""

    def __missing__(self, key: str) -> Any:
        other = {"duckdb": "main", "main": "duckdb"}.get(key, "")
        if other not in self:
            raise KeyError(key)
        return self[other]

    def __str__(self) -> str:
        return show(dict(self))


class _SemanticInfo(Mapping[str, str]):
    def __init__(self, load: Callable[[], dict[str, str]]) -> None:
        self._load = load
        self._loaded: dict[str, str] | None = None

    def _models(self) -> dict[str, str]:
        if self._loaded is None:
            self._loaded = self._load()
        return self._loaded

    def __getitem__(self, table: str) -> str:
        models = self._models()
        return models.get(table) or models[re.sub(r"[._](csv|parquet)$", "", table)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._models())

    def __len__(self) -> int:
        return len(self._models())

    def __str__(self) -> str:
        return show(self._models())
