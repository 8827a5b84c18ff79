"""Checking a model's arguments against a tool's schema, with errors that it can learn from."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from oxy_nb.agent.tools.tool import Tool
from oxy_nb.config.section import did_you_mean
from oxy_nb.errors import ToolError
from oxy_nb.llm.messages import ToolSpec

MAX_PROBLEMS = 5
MAX_PROBLEM_LENGTH = 300
MAX_DESCRIPTION_LENGTH = 2000
_SPELLED_OUT = {"type", "title", "properties", "required", "additionalProperties", "$schema"}
# These read whatever form a small model gives them.
SELF_CHECKING = frozenset({"execute_sql", "validate_sql", "visualize"})
# An author chose these tools' arguments. The others take one text, whatever the model calls it.
EXACT = frozenset({"python", "mcp", "workflow"})


def checked(tool: Tool, given: Any) -> dict[str, Any]:
    """The arguments to call `tool` with. Raises `ToolError` if they do not fit."""
    schema = tool.spec.parameters
    properties = schema.get("properties") or {}
    arguments = _parsed(given) if isinstance(given, str) else given
    if arguments is None or arguments == "":
        arguments = {}
    if not isinstance(arguments, Mapping):
        if tool.type in EXACT or not properties:
            raise _rejection(tool, ["The arguments must be one JSON object."])
        arguments = {next(iter(schema.get("required") or properties)): arguments}
    if tool.type in SELF_CHECKING:
        return dict(arguments)
    if tool.type not in EXACT and len(arguments) == len(properties) == 1:
        arguments = dict(zip(properties, arguments.values(), strict=True))
    return _validated(tool, dict(arguments))


def _validated(tool: Tool, arguments: dict[str, Any]) -> dict[str, Any]:
    from jsonschema import Draft202012Validator, validators
    from referencing import Registry

    schema = dict(tool.spec.parameters)
    # With an empty registry, a `$ref` in a server's schema is never fetched.
    validator = validators.validator_for(schema, Draft202012Validator)(schema, registry=Registry())
    try:
        errors = list(validator.iter_errors(arguments))
        if errors:
            for name in {str(error.path[0]) for error in errors if error.path}:
                _repair(arguments, name, schema)
            errors = list(validator.iter_errors(arguments))
    except Exception:
        # Only a server can give us a faulty schema, and it checks the arguments again.
        if tool.type != "mcp":
            raise
        return arguments
    if errors:
        raise _rejection(tool, [_explained(error) for error in errors])
    return arguments


def _repair(arguments: dict[str, Any], name: str, schema: Mapping[str, Any]) -> None:
    """Read a rejected `"5"` as 5, 5 as `"5"`, and null as an argument that was left out."""
    value = arguments[name]
    if value is None and name not in schema.get("required", ()):
        del arguments[name]
    elif isinstance(value, str):
        arguments[name] = _parsed(value)
    elif type(value) is int:
        arguments[name] = str(value)


def _parsed(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text, parse_constant=str)
    return text


def _explained(error: Any) -> str:
    if error.validator == "additionalProperties" and not error.path:
        known = error.schema.get("properties", {})
        unknown = [name for name in error.instance if name not in known]
        return " ".join(f"There is no argument `{n}`.{did_you_mean(n, known)}" for n in unknown)
    where = re.sub(r"^\$\.?", "", error.json_path)
    return f"`{where}`: {error.message}." if where else f"{error.message}."


def _rejection(tool: Tool, problems: list[str]) -> ToolError:
    shown = " ".join(problem[:MAX_PROBLEM_LENGTH] for problem in problems[:MAX_PROBLEMS])
    usage = _usage(tool.spec)
    return ToolError(f"`{tool.spec.name}` was not run. {shown} Call it again as {usage}")


def outline(spec: ToolSpec) -> str:
    """A tool as one line, in about half the tokens of its JSON Schema."""
    return f"{_usage(spec)}: {' '.join(spec.description.split())[:MAX_DESCRIPTION_LENGTH]}"


def _usage(spec: ToolSpec) -> str:
    schema, arguments = spec.parameters, []
    for name, declared in (schema.get("properties") or {}).items():
        rules = (
            {k: v for k, v in declared.items() if k != "title"}
            if isinstance(declared, dict)
            else {}
        )
        kind = rules.pop("type") if isinstance(rules.get("type"), str) else "any"
        optional = "" if name in (schema.get("required") or ()) else "optional "
        arguments.append(f"{name}: {optional}{kind}{_json(rules)}")
    rest = {key: value for key, value in schema.items() if key not in _SPELLED_OUT}
    return f"{spec.name}({', '.join(arguments)}){_json(rest)}"


def _json(rules: Mapping[str, Any]) -> str:
    text = json.dumps(rules, ensure_ascii=False, separators=(",", ":"), default=str)
    return f" {text}" if rules else ""
