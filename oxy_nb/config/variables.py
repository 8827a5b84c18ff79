"""The `variables` of a SQL file, a workflow or an agent."""

from __future__ import annotations

import json
import math
import operator
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date, datetime, time
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any

from pydantic import ConfigDict, Field, field_validator, model_validator

from oxy_nb.config.defaults import Defaults
from oxy_nb.config.periods import Period, parse_period
from oxy_nb.config.section import Section, did_you_mean
from oxy_nb.errors import ProjectError

_EXPECTED = {
    "null": "null",
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number, such as 1234.5",
    "date": "one day that can be read in only one way, such as 2024-03-31 or yesterday",
    "period": (
        "a period that can be read in only one way, such as March 2024, last quarter or "
        "2024-01-01 to 2024-01-31"
    ),
    "array": 'a list, such as ["a", "b"]',
    "object": 'a mapping, such as {"a": 1}',
    "string": "text",
}
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
# Keywords that a good value passes without jsonschema, which can take a second to import.
_PLAIN_KEYWORDS = {"format", "title", "examples"}
_BOUNDS = {"minimum": operator.ge, "maximum": operator.le}
# A shorthand that names a schema, and so is no default.
_BORROWED = re.compile(
    r"""\s*\{\{\s*(?:dimensions(?:\.|\[["'])(?P<dimension>[^"'\s}]+)|models[.\[])[^}]*\}\}\s*"""
)


class Variable(Section):
    """A JSON Schema, with the further types `date` and `period`, and `values_from`."""

    model_config = ConfigDict(extra="allow")

    type: str | list[str | None] | None = None
    description: str | None = None
    default: Any = None
    enum: list[Any] | None = None
    values_from: str | None = None
    # The entry of `semantics.yml` that declares it.
    dimension: str | None = Field(None, exclude=True)

    @model_validator(mode="before")
    @classmethod
    def _shorthand(cls, source: Any) -> Any:
        if isinstance(source, dict | Variable):
            return source
        if isinstance(source, str) and (borrowed := _BORROWED.fullmatch(source)):
            return borrowed.groupdict()
        return {"default": source, "type": "string" if isinstance(source, str) else None}

    @field_validator("type")
    @classmethod
    def _known_type(cls, given: str | list[str | None]) -> str | list[str | None]:
        for name in given if isinstance(given, list) else [given]:
            if name is not None and name not in _EXPECTED:
                hint = did_you_mean(name, _EXPECTED) or f" Use one of {', '.join(_EXPECTED)}."
                raise ValueError(f"`{name}` is no type.{hint}".rstrip("?"))
        return given

    @property
    def keywords(self) -> dict[str, Any]:
        """The rest of the JSON Schema, such as `minimum` or `pattern`."""
        return self.model_extra or {}

    @cached_property
    def types(self) -> tuple[str, ...]:
        """The types that it takes: as declared, else that of its default. Empty means any."""
        declared = self.type if isinstance(self.type, list) else [self.type] if self.type else []
        types = [name or "null" for name in declared]
        if self.keywords.get("format") == "date":
            types = ["date" if name == "string" else name for name in types or ["string"]]
        if not types and self.enum is None:
            by_default = {bool: "boolean", int: "number", float: "number", date: "date"}
            types = [name for kind, name in by_default.items() if type(self.default) is kind]
        return tuple(types)

    @property
    def required(self) -> bool:
        return self.default is None and "null" not in self.types

    def json_schema(self) -> dict[str, Any]:
        """The declaration as plain JSON Schema, for a model's tool call."""
        schema: dict[str, Any] = _as_json(
            self.model_dump(exclude_none=True, exclude={"values_from", "type"})
        )
        types = ["string" if name in ("date", "period") else name for name in self.types]
        if types:
            schema["type"] = types[0] if len(types) == 1 else list(dict.fromkeys(types))
        for name in {"date", "period"}.intersection(self.types):
            schema["description"] = f"{self.description or ''} Give {_EXPECTED[name]}.".strip()
        return schema

    def convert(self, value: Any, defaults: Defaults) -> Any:
        """The value in this variable's type. A `ValueError` says what is wrong with it."""
        if type(value).__module__ == "numpy":
            value = value.tolist()
        if value is None and "null" in self.types:
            return None
        value = self._typed(value, defaults)
        if self.enum is not None:
            value = self._listed(value)
        if not all(_plainly_meets(value, *keyword) for keyword in self.keywords.items()):
            self._validate(value)
        return value

    def _typed(self, value: Any, defaults: Defaults) -> Any:
        if not self.types or (isinstance(value, str) and "string" in self.types):
            return value
        for name in _EXPECTED:
            if name in self.types:
                with suppress(ValueError, TypeError, KeyError, ArithmeticError):
                    return _CONVERTERS[name](value, self, defaults)
        raise ValueError(f"it must be {' or '.join(_EXPECTED[name] for name in self.types)}")

    def _listed(self, value: Any) -> Any:
        choices = self.enum or []
        for spelling in str, lambda item: str(item).casefold():
            if len(same := [c for c in choices if spelling(c) == spelling(value)]) == 1:
                return value if self.types and not isinstance(value, str) else same[0]
        if value in choices:
            return value
        more = f" and {len(choices) - 20} more" if len(choices) > 20 else ""
        raise ValueError(f"it must be one of {', '.join(map(str, choices[:20]))}{more}")

    def _validate(self, value: Any) -> None:
        from jsonschema.exceptions import best_match
        from referencing.exceptions import Unresolvable

        try:
            error = best_match(self._validator.iter_errors(_as_json(value)))
        except Unresolvable as unresolved:
            raise ValueError(f"its schema refers to {unresolved.ref}, outside itself") from None
        if error:
            raise ValueError(error.message)

    @cached_property
    def _validator(self) -> Any:
        from jsonschema import Draft202012Validator, SchemaError
        from referencing import Registry

        schema = _as_json(self.keywords)
        try:
            Draft202012Validator.check_schema(schema)
        except SchemaError as error:
            raise ValueError(f"its declaration is no JSON Schema: {error.message}") from None
        # With an empty registry, a `$ref` is never fetched from the network.
        return Draft202012Validator(schema, registry=Registry())


def _plainly_meets(value: Any, keyword: str, bound: Any) -> bool:
    if keyword in _BOUNDS and {type(value), type(bound)} <= {int, float}:
        return bool(_BOUNDS[keyword](value, bound))
    return keyword in _PLAIN_KEYWORDS


def _as_json(value: Any) -> Any:
    def plain(item: Any) -> Any:
        return float(item) if isinstance(item, Decimal) else str(item)

    return json.loads(json.dumps(value, default=plain))


def _null(value: Any, *_: Any) -> None:
    if value not in ("", "null"):
        raise ValueError


def _number(value: Any, *_: Any) -> Any:
    if isinstance(value, str):
        value = int(value) if re.fullmatch(r"\s*[-+]?\d+\s*", value) else float(value)
    if isinstance(value, bool) or not isinstance(value, Real | Decimal) or not math.isfinite(value):
        raise ValueError
    return value


def _integer(value: Any, *_: Any) -> int:
    # "1.000" is a thousand to many, so text must be plain digits.
    if (whole := int(value)) != _number(value):
        raise ValueError
    return whole


def _period(value: Any, variable: Variable, defaults: Defaults) -> Period:
    if isinstance(value, Mapping):
        value = Period(*(_date(value[key], variable, defaults) for key in ("start", "end")))
    elif isinstance(value, datetime) and value.time() == time():
        value = value.date()
    period = value if isinstance(value, Period) else parse_period(str(value), defaults)
    if period is None or period.start >= period.end:
        raise ValueError
    return period


def _date(value: Any, variable: Variable, defaults: Defaults) -> date:
    if not (period := _period(value, variable, defaults)).is_day:
        raise ValueError
    return period.start


def _array(value: Any, variable: Variable, defaults: Defaults) -> list[Any]:
    if isinstance(value, str):
        is_json = value.lstrip().startswith("[")
        value = json.loads(value) if is_json else [v.strip() for v in value.split(",") if v.strip()]
    if isinstance(value, Mapping):
        raise ValueError
    items = variable.keywords.get("items")
    item = Variable(type=items.get("type") if isinstance(items, Mapping) else None)
    return [item.convert(each, defaults) for each in value]


def _object(value: Any, *_: Any) -> dict[str, Any]:
    return {**(json.loads(value) if isinstance(value, str) else value)}


def _string(value: Any, *_: Any) -> str:
    if not isinstance(value, Real | Decimal | date | Period):
        raise ValueError
    return str(value).lower() if isinstance(value, bool) else str(value)


_CONVERTERS: dict[str, Callable[[Any, Variable, Defaults], Any]] = {
    "null": _null,
    "boolean": lambda value, *_: _BOOLEANS[str(value).strip().lower()],
    "integer": _integer,
    "number": _number,
    "date": _date,
    "period": _period,
    "array": _array,
    "object": _object,
    "string": _string,
}


def without_undeclared(
    declared: Mapping[str, Variable], passed: Mapping[str, Any], warn: Callable[[str], None]
) -> dict[str, Any]:
    """What one file passes to another, less the stale names that Oxy drops."""
    stale = [name for name in passed if declared and name not in declared]
    for name in stale:
        warn(f"has no variable `{name}`, so it is dropped.{did_you_mean(name, declared)}")
    return {name: value for name, value in passed.items() if name not in stale}


def resolve_variables(
    declared: Mapping[str, Variable], supplied: Mapping[str, Any], defaults: Defaults, path: str
) -> dict[str, Any]:
    """Supplied values over defaults, converted to their declared types and validated.

    A file that declares no variables takes any.
    """
    if not declared:
        return dict(supplied)
    for name in supplied:
        if name not in declared:
            hint = did_you_mean(str(name), declared) or f" It has {', '.join(declared)}."
            raise ProjectError(f"There is no variable `{name}`.{hint}", path)
    values = {}
    for name, variable in declared.items():
        value = supplied.get(name)
        if value is None and not (name in supplied and "null" in variable.types):
            value = variable.default
        if value is None and variable.required:
            message = f"The variable `{name}` has no value. Supply one, or give it a `default`."
            raise ProjectError(message, path, variable.line())
        try:
            values[name] = variable.convert(value, defaults)
        except ValueError as error:
            message = f"The variable `{name}` cannot be {repr(value)[:80]}: {error}."
            raise ProjectError(message, path, variable.line()) from None
    return values
