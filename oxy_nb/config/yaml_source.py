"""YAML as Oxy reads it (version 1.2), with the line of every key."""

from __future__ import annotations

import re
from typing import Any

import yaml

from oxy_nb.errors import ProjectError

MAX_NODES = 1_000_000
MAX_DEPTH = 100


class Located(dict[Any, Any]):
    """A YAML mapping that knows where it and its keys stand."""

    line: int
    lines: dict[Any, int]


class _Loader(yaml.CSafeLoader):
    # YAML 1.1 would read the country NO as false and the postcode 01234 as octal.
    yaml_implicit_resolvers: dict[Any, Any] = {}  # noqa: RUF012
    first_line = 1


for _tag, _pattern, _starts in [
    ("null", r"~|null|Null|NULL|", ["~", "n", "N", ""]),
    ("bool", r"true|True|TRUE|false|False|FALSE", "tTfF"),
    ("int", r"[-+]?(0|[1-9][0-9]*)", "-+0123456789"),
    ("float", r"[-+]?([0-9]+\.[0-9]*|\.[0-9]+|[0-9]+(?=[eE]))([eE][-+]?[0-9]+)?", "-+.0123456789"),
    ("merge", "<<", "<"),
]:
    _Loader.add_implicit_resolver(
        f"tag:yaml.org,2002:{_tag}", re.compile(f"(?:{_pattern})$"), list(_starts)
    )


def _mapping(loader: _Loader, node: yaml.MappingNode) -> Located:
    lines: dict[Any, int] = {}
    for key, _ in node.value:
        if isinstance(key, yaml.ScalarNode):
            if key.value in lines and key.value != "<<":
                problem = f"`{key.value}` is given twice; keep one"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            lines[key.value] = key.start_mark.line + loader.first_line
    mapping = Located(loader.construct_mapping(node, deep=True))
    mapping.line, mapping.lines = node.start_mark.line + loader.first_line, lines
    return mapping


_Loader.add_constructor("tag:yaml.org,2002:map", _mapping)


def _check_size(text: str, path: str) -> None:
    """Measure the document with its aliases expanded, without expanding them."""
    sizes: dict[str | None, int] = {}
    unclosed: list[tuple[str | None, int]] = []
    total = 0
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.AliasEvent):
            holds_itself = any(anchor == event.anchor for anchor, _ in unclosed)
            total += MAX_NODES if holds_itself else sizes.get(event.anchor, 1)
        elif isinstance(event, yaml.CollectionStartEvent):
            unclosed.append((event.anchor, total))
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = unclosed.pop()
            sizes[anchor] = total - start
        else:
            total += 1
        if total > MAX_NODES or len(unclosed) > MAX_DEPTH:
            raise ProjectError(
                f"With its aliases expanded, this file holds more than {MAX_NODES:,} values or "
                f"{MAX_DEPTH} levels. Make it smaller.",
                path,
            )


def parse_yaml(text: str, path: str, first_line: int = 1) -> Any:
    loader = _Loader(text)
    loader.first_line = first_line
    try:
        _check_size(text, path)
        return loader.get_single_data()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        culprit = "".join(text.split("\n")[line : line + 1])
        advice = ""
        if re.match(r" *\t", culprit):
            advice = " Indent with spaces, not tabs."
        elif re.search(r"(^ *|:)\xa0", text, re.MULTILINE):
            advice = " Use plain spaces, not no-break spaces."
        elif culprit.count(": ") > 1 and "mapping values" in str(error.problem):
            advice = " Put quotes around a value that holds a colon."
        elif "{{" in culprit:
            advice = " Put quotes around a value that holds {{ }}."
        message = f"This is not valid YAML: {error.problem}.{advice}"
        raise ProjectError(message, path, line + first_line) from None
    except (yaml.YAMLError, ValueError) as error:
        raise ProjectError(f"This is not valid YAML: {error}", path) from None


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        if tag.endswith(":str") and "\n" in value:
            style = "|"
        elif (
            tag.endswith(":str")
            and _Loader("").resolve(yaml.ScalarNode, value, (True, False)) != tag
        ):
            # Such as 1e3, which is text to the writer and a number to the reader.
            style = "'"
        return super().represent_scalar(tag, value, style)


def dump_yaml(value: Any) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)
