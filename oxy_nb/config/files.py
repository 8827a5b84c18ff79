"""The files of one project: found, kept inside the root, and parsed again when they change."""

from __future__ import annotations

import glob
import hashlib
import os
import posixpath
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from oxy_nb.config.agents import AgentFile
from oxy_nb.config.defaults import Defaults
from oxy_nb.config.dimensions import DIMENSIONS_FILE, DimensionsFile
from oxy_nb.config.kinds import Kind, kind_of
from oxy_nb.config.queries import QueryFile, parse_query
from oxy_nb.config.root import CONFIG_FILE, Config
from oxy_nb.config.routers import RouterFile, parse_agent
from oxy_nb.config.secrets import Secrets
from oxy_nb.config.semantics import SemanticModel
from oxy_nb.config.storage import Stamp, read_text, stamp, user_cache, write_atomically
from oxy_nb.config.workflows import WorkflowFile
from oxy_nb.errors import ProjectError

T = TypeVar("T")
F = TypeVar("F", AgentFile, WorkflowFile)

STATE_FOLDER = ".oxy_nb"
FOLDERS_SEARCHED = 10


class ProjectFiles:
    """Every path that goes in or out is relative to the root, with forward slashes."""

    def __init__(self, start: str | Path = ".", settings: Mapping[str, Any] | None = None) -> None:
        folder = Path(start).expanduser().resolve()
        if not folder.exists():
            raise ProjectError(f"There is no folder {start}. `oxy-nb demo` makes a project to try.")
        if folder.is_file():
            folder = folder.parent
        folders = [folder, *folder.parents][:FOLDERS_SEARCHED]
        self.root = next((f for f in folders if (f / CONFIG_FILE).is_file()), folder)
        self.secrets = Secrets(self.root)
        # Values that take the place of `defaults` in config.yml.
        self.settings: dict[str, Any] = dict(settings or {})
        self._parsed: dict[tuple[str, object], tuple[Stamp | None, Any]] = {}

    @property
    def has_config(self) -> bool:
        return os.path.isfile(f"{self.root}/{CONFIG_FILE}")

    def require_config(self) -> None:
        if not self.has_config:
            raise ProjectError(
                f"There is no {CONFIG_FILE} in {self.root} or above it. `oxy-nb init` writes a "
                "project around your data, and `oxy-nb demo` one to try."
            )

    @property
    def config(self) -> Config:
        return self.load(CONFIG_FILE, self._parse_config) if self.has_config else Config()

    def _parse_config(self, text: str, path: str) -> Config:
        config = Config.from_text(text, path)
        # A key that is pasted into a question reaches the ledger before any model asks for it.
        for model in config.models:
            self.secrets.hide((model.key_var and self.secrets.get(model.key_var)) or "")
        return config

    @property
    def defaults(self) -> Defaults:
        if not self.settings:
            return self.config.defaults
        merged = self.config.defaults.model_dump(exclude_unset=True) | self.settings
        return Config.from_source({"defaults": merged}, "settings").defaults

    @cached_property
    def state_dir(self) -> Path:
        """`.oxy_nb/`, or a folder in the user's cache if we should not or cannot write there."""
        folder = self.root / STATE_FOLDER
        if self.has_config and os.access(folder if folder.exists() else self.root, os.W_OK):
            if folder.is_symlink():
                self.path(STATE_FOLDER)
            if not (folder / ".gitignore").exists():
                write_atomically(folder / ".gitignore", "*\n")
            return folder
        digest = hashlib.sha256(os.fsencode(self.root)).hexdigest()[:16]
        folder = user_cache() / "projects" / digest
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder

    def path(self, relative: str | Path) -> Path:
        """The real location of a file to read or write, unless it is out of bounds."""
        try:
            real = (self.root / _with_slashes(relative)).resolve()
        except (OSError, RuntimeError, ValueError) as error:
            raise ProjectError(f"This is not a usable path: {error}.", str(relative)) from None
        if not real.is_relative_to(self.root):
            raise ProjectError("This leads out of the project. Move it inside.", str(relative))
        for part in map(str.lower, real.relative_to(self.root).parts):
            if part in (".env", ".git") or part.startswith(".env."):
                raise ProjectError(f"A project may not read or write {part}.", str(relative))
        return real

    def relative(self, path: str | Path) -> str:
        """The one spelling of a path that decisions, the ledger and cycle checks use."""
        real = self.path(path)
        if Path(path).is_absolute():
            return real.relative_to(self.root).as_posix()
        return posixpath.normpath(_with_slashes(path))

    def stamp(self, path: str) -> Stamp | None:
        return stamp(f"{self.root}/{path}")

    def glob(self, pattern: str) -> list[str]:
        """Matching files, sorted. A link that leaves the root is refused when it is read."""
        pattern = posixpath.normpath(_with_slashes(pattern))
        if pattern.startswith("..") or os.path.isabs(pattern):
            pattern = self.relative(pattern)
        prefix = f"{self.root}/"
        if os.path.isfile(prefix + pattern):
            return [pattern]
        found = glob.glob(pattern, root_dir=self.root, recursive=True)
        return sorted(_with_slashes(path) for path in found if os.path.isfile(prefix + path))

    def discover(self, *kinds: Kind) -> list[str]:
        """Project files of these kinds, or of all, outside hidden folders and environments."""
        if not self.has_config:
            return []
        found = []
        for folder, children, names in os.walk(self.root):
            if "pyvenv.cfg" in names and folder != str(self.root):
                children.clear()
                continue
            children[:] = [c for c in children if not c.startswith(".") and c != "node_modules"]
            prefix = Path(folder).relative_to(self.root).as_posix() + "/"
            for name in names:
                if name[0] != "." and (kind := kind_of(name)) and (not kinds or kind in kinds):
                    found.append(prefix.removeprefix("./") + name)
        return sorted(found)

    def read(self, path: str) -> str:
        return read_text(self.path(path), path)

    def load(self, path: str, parse: Callable[[str, str], T]) -> T:
        """`parse(text, path)`, remembered until the file changes."""
        current = self.stamp(path)
        known = self._parsed.get((path, parse))
        if known is None or known[0] != current:
            known = self._parsed[path, parse] = current, parse(self.read(path), path)
        parsed: T = known[1]
        return parsed

    def agent(self, path: str) -> AgentFile | RouterFile:
        agent = self.load(path, parse_agent)
        return self._with_dimensions(agent) if isinstance(agent, AgentFile) else agent

    def query(self, path: str) -> QueryFile:
        return self.load(path, parse_query)

    def workflow(self, path: str) -> WorkflowFile:
        return self._with_dimensions(self.load(path, WorkflowFile.from_text))

    def _with_dimensions(self, file: F) -> F:
        borrows = any(variable.dimension for variable in file.variables.values())
        if not borrows or not self.stamp(DIMENSIONS_FILE):
            return file
        shared = self.load(DIMENSIONS_FILE, DimensionsFile.from_text)
        variables = {name: shared.declaration(v) for name, v in file.variables.items()}
        return file.model_copy(update={"variables": variables})

    def semantic_model(self, path: str) -> SemanticModel:
        return self.load(path, SemanticModel.from_text)


def _with_slashes(path: str | Path) -> str:
    return str(path).replace("\\", "/")
