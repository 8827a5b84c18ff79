"""Importing a project's own Python files, apart from the kernel's and from other projects'."""

from __future__ import annotations

import builtins
import importlib
import sys
import threading
import uuid
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec
from types import CodeType, ModuleType
from typing import Any

from oxy_nb.config.storage import Stamp, stamp
from oxy_nb.resources import Resources


class ProjectModules:
    """The root is imported as a package with a name of its own, so `sys.path` is left alone.

    In its modules, `import helpers` means the project's `helpers.py`.
    """

    def __init__(self, resources: Resources) -> None:
        self._files = resources.files
        self._package = ""
        self._stamps: dict[str, Stamp | None] = {}
        self._lock = threading.Lock()

    def load(self, name: str) -> ModuleType:
        """The project's module, else an installed one. Any edited file reloads them all."""
        with self._lock:
            if any(stamp(path) != known for path, known in list(self._stamps.items())):
                self.close()
            if not self._package:
                self._open()
        return importlib.import_module(f"{self._package}.{name}" if self._owns(name) else name)

    def close(self) -> None:
        if self._package:
            sys.meta_path.remove(self)
            for name in list(sys.modules):
                if name.partition(".")[0] == self._package:
                    del sys.modules[name]
        self._package, self._stamps = "", {}

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Python's import system asks this for every module that it has not loaded."""
        if name.partition(".")[0] != self._package:
            return None
        PathFinder.invalidate_caches()
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin and isinstance(spec.loader, SourceFileLoader):
            self._files.path(spec.origin)
            self._stamps[spec.origin] = stamp(spec.origin)
            spec.loader = _Loader(name, spec.origin, self._import)
        return spec

    def _open(self) -> None:
        self._package = f"oxy_nb_project_{uuid.uuid4().hex[:8]}"
        spec = ModuleSpec(self._package, None, is_package=True)
        spec.submodule_search_locations = [str(self._files.root)]
        sys.modules[self._package] = module_from_spec(spec)
        sys.meta_path.insert(0, self)

    def _owns(self, name: str) -> bool:
        top = name.partition(".")[0]
        folder = self._files.root / top
        if top in sys.stdlib_module_names:
            return False
        if (self._files.root / f"{top}.py").is_file() or (folder / "__init__.py").is_file():
            return True
        # As in Python, a bare folder such as `mcp/` does not hide an installed package.
        return folder.is_dir() and not getattr(PathFinder.find_spec(top), "origin", None)

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> ModuleType:
        if level or not self._owns(name):
            return builtins.__import__(name, globals, locals, fromlist, level)
        # `import a.b` becomes relative to the root's package, which also binds the right name.
        return builtins.__import__(name, {"__package__": self._package}, None, fromlist, 1)


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, importer: Any) -> None:
        super().__init__(name, path)
        self._importer = importer

    def get_code(self, fullname: str) -> CodeType:
        # Cached bytecode misses an edit made within the same second, and litters the project.
        return self.source_to_code(self.get_data(self.path), self.path)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = {**vars(builtins), "__import__": self._importer}
        super().exec_module(module)
