"""The base of every typed part of a project file."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Self, TypeVar

import pydantic
from pydantic import BeforeValidator, ConfigDict, PrivateAttr, ValidationInfo, model_validator

from oxy_nb.config.yaml_source import Located, parse_yaml
from oxy_nb.errors import ProjectError, located

MAX_ERRORS_SHOWN = 5

S = TypeVar("S", bound="Section")

# One string, or a list of them.
Strings = Annotated[
    list[str], BeforeValidator(lambda value: value if isinstance(value, list) else [value])
]


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that names the nearest known word; or nothing."""
    nearest = difflib.get_close_matches(word, list(known), n=1)
    return f" Did you mean `{nearest[0]}`?" if nearest else ""


@dataclass(frozen=True)
class Template:
    """Jinja text, and the file and line on which it starts."""

    text: str
    path: str | None = None
    line: int | None = None


@dataclass
class _Origin:
    path: str | None = None
    warnings: list[str] = field(default_factory=list)


class Section(pydantic.BaseModel):
    """A mapping in a project file. An unknown key warns, and an empty value counts as absent."""

    model_config = ConfigDict(
        frozen=True,
        coerce_numbers_to_str=True,
        populate_by_name=True,
        protected_namespaces=(),
        defer_build=True,
    )
    # Keys that Oxy knows and that change nothing here.
    inert: ClassVar[frozenset[str]] = frozenset()
    _origin: _Origin = PrivateAttr(default_factory=_Origin)
    _source: Any = PrivateAttr(default=None)

    @model_validator(mode="wrap")
    @classmethod
    def _read(cls, source: Any, validate: Any, info: ValidationInfo) -> Any:
        if not isinstance(source, Mapping):
            return validate(source)
        origin = info.context or _Origin()
        section = validate({key: value for key, value in source.items() if value is not None})
        section._origin, section._source = origin, source
        if cls.model_config.get("extra") != "allow":
            known = cls._known_keys()
            for key in map(str, source):
                if key not in known:
                    hint = did_you_mean(key, known - cls.inert)
                    message = f"Unknown key `{key}` is ignored.{hint}"
                    if (warning := section.located(message, key)) not in origin.warnings:
                        origin.warnings.append(warning)
        return section

    @classmethod
    def _known_keys(cls) -> set[str]:
        known = set(cls.inert)
        for name, spec in cls.model_fields.items():
            aliases = getattr(spec.validation_alias, "choices", [spec.validation_alias or name])
            known.update(aliases)
        return known

    def narrowed(self, kind: type[S]) -> S:
        """This section read again as the class that its `type` calls for."""
        return _validated(kind, self._source, self._origin)

    def line(self, key: str | None = None) -> int | None:
        if not isinstance(self._source, Located):
            return None
        return self._source.lines.get(key, self._source.line)

    def located(self, message: str, key: str | None = None) -> str:
        """The message, behind the file and line of this section or of one of its keys."""
        return located(message, self._origin.path, self.line(key))

    def template(self, key: str, text: str) -> Template:
        """The text of one of this section's keys, placed so that errors can name its line."""
        line = self.line(key)
        # Text of several lines is a block, which starts on the line after its key.
        return Template(text, self._origin.path, line and line + ("\n" in text))

    def error(
        self, message: str, key: str | None = None, kind: type[ProjectError] = ProjectError
    ) -> ProjectError:
        return kind(message, self._origin.path, self.line(key))


class Document(Section):
    """A whole project file."""

    @property
    def file(self) -> str:
        """The path, relative to the root."""
        return self._origin.path or ""

    @property
    def warnings(self) -> list[str]:
        return self._origin.warnings

    @classmethod
    def from_text(cls, text: str, path: str) -> Self:
        return cls.from_source(parse_yaml(text, path), path)

    @classmethod
    def from_source(cls, source: Any, path: str) -> Self:
        return _validated(cls, {} if source is None else source, _Origin(path))


def _validated(kind: type[S], source: Any, origin: _Origin) -> S:
    try:
        return kind.model_validate(source, context=origin)
    except pydantic.ValidationError as error:
        raise _explain(error, source, origin.path) from None


def _explain(error: pydantic.ValidationError, source: Any, path: str | None) -> ProjectError:
    lines, problems = [], []
    for detail in error.errors(include_input=False)[:MAX_ERRORS_SHOWN]:
        line, keys, parent = _follow(source, detail["loc"])
        lines.append(line)
        if detail["type"] == "missing":
            key, where = str(detail["loc"][-1]), f" from `{keys}`" if keys else ""
            typo = difflib.get_close_matches(key, map(str, parent), n=1)
            advice = f"Is `{typo[0]}` meant to be it?" if typo else "Add it."
            problems.append(f"`{key}` is missing{where}. {advice}")
        elif detail["type"] == "model_type":
            problems.append(f"{f'`{keys}`' if keys else 'The file'} must hold `key: value` pairs.")
        elif detail["type"].startswith("date_"):
            problems.append(f"`{keys}` must be a date, written as 2024-03-31.")
        else:
            problem = detail["msg"].removeprefix("Value error, ").rstrip(".")
            problems.append(f"`{keys}`: {problem}." if keys else f"{problem}.")
    if (rest := error.error_count() - len(problems)) > 0:
        problems.append(f"There are {rest} more problems.")
    return ProjectError(" ".join(problems), path, lines[0])


def _follow(node: Any, location: tuple[int | str, ...]) -> tuple[int | None, str, Any]:
    """Walk a validation error's location, which also holds union tags, through the YAML."""
    line, keys = getattr(node, "line", None), ""
    for key in location:
        if isinstance(node, Mapping) and node.get(key) is not None:
            line = getattr(node, "lines", {}).get(key, line)
            node, keys = node[key], f"{keys}.{key}"
        elif isinstance(node, list) and isinstance(key, int) and key < len(node):
            node, keys = node[key], f"{keys}[{key}]"
            line = getattr(node, "line", line)
    return line, keys.lstrip("."), node if isinstance(node, Mapping) else ()
