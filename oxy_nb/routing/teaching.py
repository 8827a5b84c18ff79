"""`ROUTER.examples.yml`: the questions that people have sent to a route.

People edit this file too, so a change touches only the lines of the examples that it concerns.
"""

from __future__ import annotations

import posixpath
import sys
import unicodedata
from collections.abc import Sequence

import yaml
from pydantic import Field

from oxy_nb.config.agents import AGENT_SUFFIX
from oxy_nb.config.files import ProjectFiles
from oxy_nb.config.section import Document, Section
from oxy_nb.config.storage import write_atomically
from oxy_nb.errors import ProjectError

SUFFIX = ".examples.yml"
VERSION = 1
LOCK_SECONDS = 30
_NEW_FILE = f"""\
# Questions that people have taught the router. Commit this file, and edit it as you like.
version: {VERSION}
"""


class Example(Section):
    question: str
    route: str

    @property
    def path(self) -> str:
        return posixpath.normpath(self.route.replace("\\", "/"))


class ExamplesFile(Document):
    version: int = VERSION
    examples: list[Example] = Field(default_factory=list)


def examples_file(router: str) -> str:
    return router.removesuffix(AGENT_SUFFIX) + SUFFIX


def key(question: str) -> str:
    """The same for questions that differ only in case, spacing or the final mark."""
    return " ".join(unicodedata.normalize("NFKC", question).casefold().split()).rstrip(" ?.!")


def read(files: ProjectFiles, router: str) -> ExamplesFile:
    path = examples_file(router)
    return files.load(path, _parse) if files.stamp(path) else ExamplesFile()


def record(files: ProjectFiles, router: str, question: str, route: str | None) -> None:
    """Give a question its route, or with `None` forget it."""
    from filelock import FileLock

    path = examples_file(router)
    try:
        with FileLock(files.state_dir / "teaching.lock", timeout=LOCK_SECONDS):
            text = files.read(path) if files.stamp(path) else _NEW_FILE
            changed = _changed(text, path, question, route)
            if changed != text:
                write_atomically(files.path(path), changed)
    except OSError as error:
        message = f"This file cannot be written: {error.strerror or error}. Nothing was changed."
        raise ProjectError(message, path) from None


def _parse(text: str, path: str) -> ExamplesFile:
    file = ExamplesFile.from_text(text, path)
    if file.version > VERSION:
        raise file.error("A later oxy-nb wrote this file. Upgrade oxy-nb.", "version")
    return file


def _changed(text: str, path: str, question: str, route: str | None) -> str:
    before = [(example.question, example.route) for example in _parse(text, path).examples]
    old = [i for i, (asked, _) in enumerate(before) if key(asked) == key(question)]
    if route is None and not old:
        raise ProjectError("This question was never taught, so there is nothing to undo.", path)
    if [before[i][1] for i in old] == [route]:
        return text
    new = [] if route is None else [(question, route)]
    kept = [example for i, example in enumerate(before) if i not in old]
    text = _edited(text if text.endswith("\n") else text + "\n", old, kept, new)
    try:
        after = [(example.question, example.route) for example in _parse(text, path).examples]
    except ProjectError:
        after = None
    if after != kept + new:
        raise ProjectError(
            "This file is laid out in a way that cannot be changed safely. "
            "Write `examples` as a list with one `- question:` for each.",
            path,
        )
    return text


def _edited(
    text: str, old: list[int], kept: list[tuple[str, str]], new: list[tuple[str, str]]
) -> str:
    root = yaml.compose(text, yaml.SafeLoader)
    pairs = root.value if isinstance(root, yaml.MappingNode) else []
    node = next((value for name, value in pairs if name.value == "examples"), None)
    if node is None:
        return f"{text}examples:\n{_block(new, 2)}"
    if not isinstance(node, yaml.SequenceNode) or node.flow_style:
        start, end = node.start_mark.index, node.end_mark.index
        line_end = _line_end(text, node)
        return text[:start].rstrip() + text[end:line_end] + _block(kept + new, 2) + text[line_end:]
    end = _line_end(text, node.value[-1])
    spans = [(text.rfind("-", 0, item.start_mark.index), item) for item in node.value]
    cuts = [(text.rfind("\n", 0, dash) + 1, _line_end(text, item)) for dash, item in spans]
    text = text[:end] + _block(new, node.start_mark.column) + text[end:]
    for start, end in (cuts[i] for i in reversed(old)):
        text = text[:start] + text[end:]
    return text


def _line_end(text: str, node: yaml.Node) -> int:
    # The parser counts the comments after a block mapping as part of it.
    while isinstance(node, yaml.MappingNode) and not node.flow_style:
        node = node.value[-1][1]
    return text.index("\n", node.end_mark.index - 1) + 1


def _block(examples: Sequence[tuple[str, str]], indent: int) -> str:
    def quoted(value: str) -> str:
        options = {"default_style": '"', "allow_unicode": True, "width": sys.maxsize}
        return str(yaml.safe_dump(value, **options)).strip()  # type: ignore[call-overload]

    margin = " " * indent
    return "".join(
        f"{margin}- question: {quoted(question)}\n{margin}  route: {quoted(route)}\n"
        for question, route in examples
    )
