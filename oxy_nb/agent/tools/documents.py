"""A file as passages that retrieval can find."""

from __future__ import annotations

import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from oxy_nb.agent.privacy import without_samples
from oxy_nb.config.files import ProjectFiles
from oxy_nb.config.queries import parse_query
from oxy_nb.config.root import CONFIG_FILE
from oxy_nb.config.yaml_source import parse_yaml
from oxy_nb.errors import ProjectError

# The default embedding model reads about this much of a text.
CHUNK_CHARACTERS = 900
# A query or definition is of use only in one piece.
WHOLE_CHARACTERS = 6000
MAX_DATA_CHUNKS = 200
SNIFFED_BYTES = 8192

DATA_SUFFIXES = frozenset(
    [".csv", ".tsv", ".tab", ".psv", ".dat", ".json", ".jsonl", ".ndjson", ".xml", ".ipynb"]
)
_TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".tab", ".psv"})
_YAML_SUFFIXES = frozenset({".yml", ".yaml"})
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19\x1c-\x1f]")
_KEY_FILE = re.compile(r".*\.env|(credentials|secrets?|token)\.(json|toml|ya?ml)", re.IGNORECASE)
_SECRET = re.compile(r"""(\b(?:api_key|password)["']?[ \t]*:[ \t]*)\S.*""")
# From the best place to cut a text to the worst.
_BREAKS = (r"\n(?=#{1,6} )", r"\n\s*\n", r"\n", r"[.!?。]\s", r"\s")


@dataclass(frozen=True)
class Passage:
    path: str
    text: str
    # What is embedded for it.
    texts: tuple[str, ...]
    exclusions: tuple[str, ...] = ()
    # Where it starts, if it is not the whole file.
    line: int | None = None

    @property
    def source(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path


@dataclass(frozen=True)
class Document:
    passages: tuple[Passage, ...] = ()
    warning: str | None = None


def read_document(files: ProjectFiles, path: str, with_values: bool) -> Document:
    """No passages come of a binary file, of a key, or of data that the model may not see."""
    try:
        # A link is judged by the file that it leads to.
        real = files.path(path)
        suffix = real.suffix.lower()
        if _KEY_FILE.fullmatch(real.name) or real == files.root / CONFIG_FILE or _is_binary(real):
            return Document()
        if suffix in DATA_SUFFIXES and not with_values:
            return Document(warning=f"{path} is not searched: `share_with_model` is `schema`.")
        text = files.read(path)
        if not text.strip() or "PRIVATE KEY-----" in text:
            return Document()
        if suffix == ".sql":
            return _described(path, text, *_sql_texts(text, path))
        if suffix in _YAML_SUFFIXES:
            return _yaml_document(path, _SECRET.sub(r"\1hidden", text), with_values)
    except (ProjectError, OSError) as error:
        reason = error.message if isinstance(error, ProjectError) else error.strerror
        return Document(warning=f"{path} is not searched. {reason}")
    header = text.partition("\n")[0][:CHUNK_CHARACTERS] if suffix in _TABLE_SUFFIXES else ""
    passages = tuple(_chunks(path, text, header))
    if suffix in DATA_SUFFIXES and len(passages) > MAX_DATA_CHUNKS:
        warning = f"Only the start of {path} is searched. Query a table this long with SQL."
        return Document(passages[:MAX_DATA_CHUNKS], warning)
    return Document(passages)


def _is_binary(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(SNIFFED_BYTES)
    if start.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        return False
    # An exported text may hold a stray NUL or two.
    return start.startswith(b"%PDF-") or len(_CONTROL.findall(start)) > 2 + len(start) // 100


def _sql_texts(text: str, path: str) -> tuple[list[str], list[str]]:
    """A header that does not parse makes a plain document, as in Oxy."""
    try:
        header = parse_query(text, path).header
    except ProjectError:
        return [], []
    return [*header.examples, *filter(None, [header.description])], header.exclusions


def _yaml_document(path: str, text: str, with_values: bool) -> Document:
    source = None
    with suppress(ProjectError):
        source = parse_yaml(text, path)
    if not with_values and re.search(r"\bsamples?\b", text):
        text = without_samples(text, path)
    fields = source if isinstance(source, Mapping) else {}
    retrieval = fields["retrieval"] if isinstance(fields.get("retrieval"), Mapping) else {}
    texts = _strings(fields.get("description")) + _strings(retrieval.get("include"))
    # Oxy 0.2 finds a YAML file by its content, and 0.5 by what it says of itself.
    texts += [chunk.text for chunk in _chunks(path, text[:WHOLE_CHARACTERS])]
    return _described(path, text, texts, _strings(retrieval.get("exclude")))


def _strings(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, str) and item.strip()]


def _described(path: str, text: str, texts: list[str], exclusions: list[str]) -> Document:
    """The file in one piece, found by `texts`; what does not fit follows in chunks."""
    end = _cut(text, 0, WHOLE_CHARACTERS)
    texts = texts or [chunk.text for chunk in _chunks(path, text[:end])]
    whole = Passage(path, text[:end].strip(), tuple(texts), tuple(exclusions))
    return Document((whole, *_chunks(path, text, start=end)))


def _chunks(path: str, text: str, header: str = "", start: int = 0) -> Iterator[Passage]:
    line = text.count("\n", 0, start) + 1
    while start < len(text):
        end = _cut(text, start, CHUNK_CHARACTERS)
        if chunk := text[start:end].strip():
            chunk = f"{header}\n{chunk}" if header and start else chunk
            whole = end - start == len(text)
            yield Passage(path, chunk, (chunk, *_paragraphs(chunk)), line=None if whole else line)
        line += text.count("\n", start, end)
        start = end


def _paragraphs(chunk: str) -> list[str]:
    """Embedded too, since one vector blurs a chunk that covers several subjects."""
    paragraphs = [part.strip() for part in re.split(r"\n\s*\n", chunk) if len(part.split()) > 5]
    return [paragraph for paragraph in paragraphs if paragraph != chunk]


def _cut(text: str, start: int, size: int) -> int:
    """Where a piece of at most `size` characters ends best."""
    if len(text) - start <= size:
        return len(text)
    for pattern in _BREAKS:
        breaks = re.compile(pattern).finditer(text, start + size // 3, start + size)
        if ends := [found.end() for found in breaks]:
            return ends[-1]
    return start + size
