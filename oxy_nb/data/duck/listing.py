"""The data files of a folder, and the names that reach them."""

from __future__ import annotations

import glob
import os
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from oxy_nb.config.files import ProjectFiles

# In the order that wins when two files have one stem.
KINDS = {
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".csv", ".tsv", ".csv.gz", ".tsv.gz"], "csv"),
    **dict.fromkeys([".json", ".jsonl", ".ndjson", ".json.gz", ".jsonl.gz"], "json"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls"], "excel"),
}
# Other programs' settings, which lie beside the data where the dataset is the project's root.
_SETTINGS = re.compile(r"(package(-lock)?|tsconfig|\w*config|credentials|secrets?|token)\.json")


@dataclass(frozen=True)
class DataFile:
    # Relative to the folder, and absolute.
    name: str
    path: str
    suffix: str

    @property
    def kind(self) -> str:
        return KINDS[self.suffix]

    @property
    def stem(self) -> str:
        return self.name.rpartition("/")[2][: -len(self.suffix)]


def suffix_of(name: str) -> str | None:
    return next((suffix for suffix in KINDS if name.lower().endswith(suffix)), None)


def slug(name: str) -> str:
    """`Spare Parts` gives `spare_parts`."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFC", name).lower()).strip("_")


class Bounds:
    """Decides what counts as one of a folder's data files. Nothing else can be read."""

    def __init__(self, folder: Path, files: ProjectFiles) -> None:
        self.folder, self._root = folder, files.root
        self._holds_project = files.root.is_relative_to(folder)
        keys = [getattr(database, "key_path", None) for database in files.config.databases]
        private = filter(None, [files.defaults.recordings, *keys])
        self._private = [(files.root / path).resolve() for path in private]

    def listed(self, names: Iterable[str]) -> list[DataFile]:
        return [file for name in sorted(names) if (file := self._file(f"{self.folder}/{name}"))]

    def matching(self, pattern: str) -> list[DataFile]:
        """The files at a path or glob, which starts from the folder or else from the root."""
        for base in self.folder, self._root:
            path = os.path.normpath(os.path.join(base, pattern.replace("\\", "/")))
            if not Path(path).is_relative_to(self.folder):
                continue
            inner = os.path.relpath(path, self.folder)
            names = [inner] if os.path.isfile(path) else []
            if found := self.listed(
                names or glob.glob(inner, root_dir=self.folder, recursive=True)
            ):
                return found
        return []

    def _file(self, path: str) -> DataFile | None:
        name = path.removeprefix(f"{self.folder}/").replace(os.sep, "/")
        suffix = suffix_of(name)
        if suffix is None or not name.isprintable() or not os.path.isfile(path):
            return None
        is_direct = "/" not in name and not os.path.islink(path)
        real = Path(path if is_direct else os.path.realpath(path))
        if not is_direct:
            home = next((h for h in (self.folder, self._root) if real.is_relative_to(h)), None)
            if home is None or not suffix_of(real.name) or _is_hidden(real.relative_to(home).parts):
                return None
        if _is_hidden(name.split("/")) or any(map(real.is_relative_to, self._private)):
            return None
        if self._holds_project and _SETTINGS.fullmatch(real.name.lower()):
            return None
        return DataFile(name, path, suffix)


def _is_hidden(parts: Iterable[str]) -> bool:
    # Excel leaves `~$book.xlsx` beside a workbook that is open.
    return any(part.startswith((".", "~$")) for part in parts)


class Listing:
    """The files directly in a folder, each with the name of its table."""

    def __init__(self, files: Iterable[DataFile]) -> None:
        self.files = sorted(files, key=lambda file: list(KINDS).index(file.suffix))
        self.workbooks = [file for file in self.files if file.kind == "excel"]
        self.table_names: dict[DataFile, str] = {}
        self._by_name: dict[str, DataFile] = {}
        for file in self.files:
            choices = slug(file.stem), slug(file.name), file.name
            name = next((c for c in choices if c and c.lower() not in self._by_name), file.name)
            self.table_names[file] = name
            self._by_name[name.lower()] = file
        for file in self.files:
            self._by_name[unicodedata.normalize("NFC", file.name).lower()] = file
        for file in self.files:
            for name in file.stem.lower(), slug(file.name), *_oxy_spellings(file):
                self._by_name.setdefault(name, file)

    def named(self, name: str) -> DataFile | None:
        return self._by_name.get(unicodedata.normalize("NFC", name).lower())

    def is_shadowed(self, file: DataFile) -> bool:
        """True for the CSV beside a Parquet file of the same stem: the same table, twice."""
        winner = self.named(slug(file.stem))
        return winner is not None and winner.kind == "parquet" and file.kind != "parquet"


def _oxy_spellings(file: DataFile) -> Iterable[str]:
    """Without accents, and with `_` before a leading digit."""
    for name in file.stem, file.name:
        plain = slug(unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode())
        yield from (plain, f"_{plain}") if plain[:1].isdigit() else (plain,)
