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
_CREDENTIALS = re.compile(rb'"(private_key|client_secret|refresh_token)"\s*:')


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
        real = path if is_direct else os.path.realpath(path)
        if _is_hidden(name.split("/")) or not (is_direct or self._is_data(Path(real))):
            return None
        if suffix == ".json" and self._is_private(Path(real)):
            return None
        return DataFile(name, path, suffix)

    def _is_data(self, target: Path) -> bool:
        """A link may lead to another data file of the folder or the project, and nowhere else."""
        home = next((h for h in (self.folder, self._root) if target.is_relative_to(h)), None)
        if home is None or _is_hidden(target.relative_to(home).parts):
            return False
        return bool(suffix_of(target.name)) and not self._is_private(target)

    def _is_private(self, path: Path) -> bool:
        if self._holds_project and _SETTINGS.fullmatch(path.name.lower()):
            return True
        return any(map(path.is_relative_to, self._private)) or _holds_credentials(path)


def _holds_credentials(path: Path) -> bool:
    """True for a service account's key, under whatever name it was downloaded."""
    try:
        is_small = path.suffix.lower() == ".json" and path.stat().st_size < 2**14
        return is_small and _CREDENTIALS.search(path.read_bytes()) is not None
    except OSError:
        return False


def _is_hidden(parts: Iterable[str]) -> bool:
    # Excel leaves `~$book.xlsx` beside a workbook that is open.
    return any(part.startswith((".", "~$")) for part in parts)


class Listing:
    """The files directly in a folder, each with the name of its table."""

    def __init__(self, bounds: Bounds, names: Iterable[str]) -> None:
        self.bounds = bounds
        self.files = sorted(bounds.listed(names), key=_precedence)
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
        self.tables = [file for file in self.files if not self.is_shadowed(file)]

    def named(self, name: str) -> DataFile | None:
        return self._by_name.get(unicodedata.normalize("NFC", name).lower())

    def is_shadowed(self, file: DataFile) -> bool:
        """True for the CSV beside a Parquet file of the same stem: the same table, twice."""
        winner = self.named(slug(file.stem))
        return winner is not None and winner.kind == "parquet" and file.kind != "parquet"


def _precedence(file: DataFile) -> tuple[int, bool]:
    return list(KINDS).index(file.suffix), slug(file.stem) != file.stem


def _oxy_spellings(file: DataFile) -> Iterable[str]:
    """Without accents, and with `_` before a leading digit."""
    if file.name.isascii() and not file.name[0].isdigit():
        return
    for name in file.stem, file.name:
        plain = slug(unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode())
        yield from (plain, f"_{plain}") if plain[:1].isdigit() else (plain,)
