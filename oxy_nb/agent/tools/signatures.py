"""A function's signature and docstring, as a schema for the model and a converter for us."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from inspect import Parameter
from types import SimpleNamespace
from typing import Annotated, Any, get_type_hints

import pydantic
from pydantic.fields import FieldInfo
from pydantic.json_schema import GenerateJsonSchema

from oxy_nb.errors import ProjectError, ToolError


class _WithoutTitles(GenerateJsonSchema):
    """Titles repeat the names, and cost tokens."""

    ignored_warning_kinds = {"non-serializable-default", "skipped-choice"}  # noqa: RUF012

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


@dataclass(frozen=True)
class Signature:
    description: str
    schema: dict[str, Any]
    _parameters: dict[str, Parameter]
    _converter: type[pydantic.BaseModel]

    def bind(self, function: Callable[..., Any], arguments: Mapping[str, Any]) -> Callable[[], Any]:
        """The call, with JSON values turned into the dates, enums and models that it expects."""
        try:
            converted = self._converter.model_validate(arguments)
        except pydantic.ValidationError as error:
            problems = (
                f"`{'.'.join(map(str, e['loc']))}`: {e['msg']}." for e in error.errors()[:5]
            )
            raise ToolError(f"The tool was not run. {' '.join(problems)}") from None
        positional, named = [], dict(converted.model_extra or {})
        for field, parameter in self._parameters.items():
            if parameter.kind is Parameter.POSITIONAL_ONLY:
                positional.append(getattr(converted, field))
            elif parameter.name in arguments or _is_field(parameter.default):
                named[parameter.name] = getattr(converted, field)
        return partial(function, *positional, **named)


def read_signature(function: Callable[..., Any], name: str) -> Signature:
    try:
        declared = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        raise ProjectError(f"`{name}` is not a Python function. Wrap it in one.") from None
    inner = inspect.unwrap(function.func if isinstance(function, partial) else function)
    description, described = _docstring(inner)
    parameters, fields = {}, dict[str, Any]()
    for parameter in declared:
        if parameter.kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD):
            continue
        annotation = _annotation(parameter, getattr(inner, "__globals__", {}))
        if not _has_schema(annotation):
            if parameter.default is not Parameter.empty:
                continue
            raise ProjectError(
                f"A model cannot pass `{parameter.name}` to `{name}`, as it has no JSON form. "
                "Take text, numbers, dates, lists or dicts, or give the argument a default."
            )
        # Under an alias, `_x`, `json` and `schema` are names like any other.
        field = f"argument_{len(fields)}"
        about: dict[str, Any] = {}
        if parameter.name in described:
            about["description"] = described[parameter.name]
        default = ... if parameter.default is Parameter.empty else parameter.default
        named = pydantic.Field(validation_alias=parameter.name, **about)
        parameters[field], fields[field] = parameter, (Annotated[annotation, named], default)
    open_ended = any(parameter.kind is Parameter.VAR_KEYWORD for parameter in declared)
    config = pydantic.ConfigDict(extra="allow" if open_ended else "forbid")
    converter = pydantic.create_model("Arguments", __config__=config, **fields)
    schema = converter.model_json_schema(schema_generator=_WithoutTitles)
    del schema["title"]
    return Signature(description, schema, parameters, converter)


def _docstring(function: Callable[..., Any]) -> tuple[str, dict[str, str]]:
    from docstring_parser import parse

    docstring = parse(inspect.getdoc(function) or "")
    described = {p.arg_name: p.description for p in docstring.params if p.description}
    description = (docstring.description or "").strip()
    if docstring.returns and docstring.returns.description:
        description += f"\nReturns: {docstring.returns.description}"
    return description.strip(), described


def _annotation(parameter: Parameter, names: dict[str, Any]) -> Any:
    """One by one, so that a name imported only for type checking costs just its own argument."""
    if parameter.annotation is Parameter.empty:
        simple = isinstance(parameter.default, bool | str)
        return type(parameter.default) if simple else Any
    holder = SimpleNamespace(__annotations__={"value": parameter.annotation})
    with suppress(NameError, AttributeError, SyntaxError, TypeError):
        return get_type_hints(holder, names, include_extras=True)["value"]
    return Any


def _has_schema(annotation: Any) -> bool:
    if annotation in (str, int, float, bool, Any):
        return True
    try:
        pydantic.TypeAdapter(annotation).json_schema()
    except pydantic.PydanticUserError:
        return False
    return True


def _is_field(default: Any) -> bool:
    return isinstance(default, FieldInfo)
