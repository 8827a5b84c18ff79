"""`oxy-nb init`: a working project around the user's own data."""

from __future__ import annotations

import os
import re
from pathlib import Path

from oxy_nb.agent.built_in import INSTRUCTIONS
from oxy_nb.commands.scaffold import MODEL_NAME, Scaffold, models_section, write_new_files
from oxy_nb.config.root import CONFIG_FILE
from oxy_nb.config.yaml_source import dump_yaml
from oxy_nb.errors import ProjectError

ROUTER, ANALYST = "router.agent.yml", "analyst.agent.yml"
_DUCKDB_SUFFIXES = (".duckdb", ".ddb", ".db")
_SQLITE_MAGIC = b"SQLite format 3\0"

_ROUTER = f"""\
type: routing
model: {MODEL_NAME}
description: Sends each question to a verified query, or else to the analyst.
routes:
  # "Save as verified" puts queries here.
  - queries/*.sql
route_fallback: {ANALYST}
synthesize_results: false
"""


def init_project(source: str | Path, folder: str | Path, model: str | None = None) -> Scaffold:
    """Write a project in `folder` for a folder of data files or a database file."""
    source, folder = Path(source).expanduser().resolve(), Path(folder).expanduser().resolve()
    database = _database(source, folder)
    if taken := [name for name in (CONFIG_FILE, ROUTER, ANALYST) if (folder / name).exists()]:
        raise ProjectError(
            f"{folder} has {' and '.join(taken)} already, so nothing was written. "
            "Add the data to `databases` there, or choose another folder with --project."
        )
    config = {"defaults": {"agent": ROUTER, "database": database["name"]}, "databases": [database]}
    analyst = {
        "model": MODEL_NAME,
        "description": "Writes SQL for any question that has no verified query.",
        "system_instructions": INSTRUCTIONS,
        "tools": [{"name": "execute_sql", "type": "execute_sql", "database": database["name"]}],
    }
    return write_new_files(
        folder,
        {
            ANALYST: dump_yaml(analyst),
            ROUTER: _ROUTER,
            "queries/.gitkeep": "",
            CONFIG_FILE: dump_yaml(config) + models_section(model),
        },
    )


def _database(source: Path, folder: Path) -> dict[str, str]:
    if not source.exists():
        raise ProjectError(
            f"There is no {source}. Name a folder of data files, or a database file."
        )
    name = re.sub(r"^[^a-z]+|_+$", "", re.sub(r"[^a-z0-9]+", "_", source.stem.lower())) or "data"
    if source.is_dir():
        return {"name": name, "type": "duckdb", "dataset": _location(source, folder)}
    with source.open("rb") as file:
        if file.read(len(_SQLITE_MAGIC)) == _SQLITE_MAGIC:
            url = f"sqlite:///{_location(source, folder)}"
            return {"name": name, "type": "sqlalchemy", "url": url}
    if source.suffix.lower() in _DUCKDB_SUFFIXES:
        return {"name": name, "type": "duckdb", "path": _location(source, folder)}
    raise ProjectError(
        f"{source.name} is not a DuckDB or SQLite database. For data files, name their folder."
    )


def _location(source: Path, folder: Path) -> str:
    """Relative where the data lies in or beside the project, so that the two can move together."""
    near = source.is_relative_to(folder.parent)
    return Path(os.path.relpath(source, folder) if near else source).as_posix()
