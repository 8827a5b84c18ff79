"""What is added to the instructions of an agent that writes SQL."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from oxy_nb.config.agents import AgentFile
from oxy_nb.data.schema import Table
from oxy_nb.errors import DataError, ProjectError
from oxy_nb.resources import Resources
from oxy_nb.run import Call, Run


class Briefing:
    def __init__(
        self, file: AgentFile, call: Call, names: Mapping[str, Any], resources: Resources, run: Run
    ) -> None:
        self._file, self._resources, self._run = file, resources, run
        self._added = ""

    def describe(self, database: str | None) -> tuple[str, Mapping[Table, str]]:
        schema = self._resources.databases.schema(database, self._run)
        return schema.dialect, {
            t: f"CREATE TABLE {t.sql_name}({', '.join(f'{c.name} {c.type}' for c in t.columns)});"
            for t in schema.tables
        }

    def additions(self, own: str) -> str:
        for tool in self._file.tools:
            if tool.type in ("execute_sql", "validate_sql"):
                try:
                    _, tables = self.describe(
                        getattr(tool, "database", None) or self._file.database
                    )
                except (DataError, ProjectError) as error:
                    self._run.warn(str(error))
                else:
                    self._added = "\n".join(ddl for ddl in tables.values() if ddl not in own)
        return self._added

    def identity(self, own: str) -> str:
        return own + self._added
