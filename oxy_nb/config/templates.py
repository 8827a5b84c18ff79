"""Jinja in a sandbox, printing values as Oxy does, with limits on time and size."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache, wraps
from types import TracebackType
from typing import Any
from zoneinfo import ZoneInfo

import jinja2
from jinja2 import meta, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer

from oxy_nb.config.defaults import Defaults
from oxy_nb.config.section import Template as Template
from oxy_nb.errors import OxyError, ProjectError, located

MAX_SECONDS = 3.0
MAX_CHARACTERS = 20_000_000
_MAX_EXPONENT_BITS = 100_000
_PADDERS = {"batch", "center", "expandtabs", "indent", "ljust", "rjust", "slice", "zfill"}
_FORMAT_WIDTH = re.compile(r"(?:%|\{[^{}]*:)\D{0,4}(\d{8,})")


@dataclass(frozen=True)
class _Rendering:
    deadline: float
    on_undefined: Callable[[str], None]


_rendering: ContextVar[_Rendering] = ContextVar("rendering")


def show(value: Any) -> str:
    """A value as Oxy's templates print it: `true`, `none`, `["a", "b"]` and `{"k": 1}`."""
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if type(value) is dict:
        return "{" + ", ".join(f"{_nested(k)}: {_nested(v)}" for k, v in value.items()) + "}"
    if type(value) in (list, tuple):
        return "[" + ", ".join(map(_nested, value)) + "]"
    return str(value)


def _nested(value: Any) -> str:
    _tick()
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else show(value)


class _Undefined(jinja2.ChainableUndefined):
    """Prints as nothing and loops zero times, but is reported."""

    __slots__ = ()

    def _report(self) -> None:
        # An inline `if` with no `else` is undefined on purpose, and has no name.
        if self._undefined_name is not None:
            _rendering.get().on_undefined(str(self._undefined_name))

    def __str__(self) -> str:
        self._report()
        return ""

    def __iter__(self) -> Iterator[Any]:
        self._report()
        return iter(())


def _tick() -> None:
    # CPU time, so that a template is not blamed for the schema or search that it waits for.
    if (rendering := _rendering.get(None)) and time.thread_time() > rendering.deadline:
        raise jinja2.TemplateError(f"it ran for more than {MAX_SECONDS:g} seconds")


def _check_size(size: int) -> None:
    if size > MAX_CHARACTERS:
        raise jinja2.TemplateError(f"it makes more than {MAX_CHARACTERS:,} characters")


def _timed(items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        _tick()
        yield item


def _sized(value: Any) -> Any:
    _check_size(len(value) if isinstance(value, str | list | tuple) else 0)
    return value


class _Limiter(NodeTransformer):
    """The sandbox has no hook for loops and `~`, so filters are put around them."""

    def visit_For(self, node: nodes.For) -> nodes.Node:
        self.generic_visit(node)
        node.iter = nodes.Filter(node.iter, "_timed", [], [], None, None, lineno=node.lineno)
        return node

    def visit_Concat(self, node: nodes.Concat) -> nodes.Node:
        self.generic_visit(node)
        return nodes.Filter(node, "_sized", [], [], None, None, lineno=node.lineno)


def _check_growth(name: str, subject: Any, arguments: Iterable[Any]) -> None:
    """Refuse one call that would fill the memory before its result could be measured."""
    for argument in arguments:
        if name in _PADDERS and isinstance(argument, int):
            _check_size(argument * (str(subject).count("\n") + 1))
        elif name in ("join", "replace") and isinstance(subject, Sized):
            size = len(subject) * len(argument) if isinstance(argument, Sized) else 0
            # Generous, because this bound is far above the real size for most text.
            _check_size(size // 20)
    if name == "format" and isinstance(subject, str):
        for width in _FORMAT_WIDTH.findall(subject):
            _check_size(int(width))


def _bounded(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    # A filter that Jinja marks this way is given a context before its subject.
    skipped = int(hasattr(function, "jinja_pass_arg"))

    @wraps(function)
    def bounded(*args: Any, **kwargs: Any) -> Any:
        _check_growth(name, args[skipped], [*args[skipped + 1 :], *kwargs.values()])
        return function(*args, **kwargs)

    return bounded


class Sandbox(ImmutableSandboxedEnvironment):
    """The environment behind every template. `finalize` turns a printed value into text."""

    intercepted_binops = frozenset({"*", "**", "+", "%"})

    def __init__(self, finalize: Callable[..., Any] = show) -> None:
        super().__init__(undefined=_Undefined, finalize=finalize, optimized=False)
        self.add_extension("jinja2.ext.loopcontrols")
        del self.globals["lipsum"]
        self.filters.update(
            _timed=_timed,
            _sized=_sized,
            tojson=lambda value, indent=None: json.dumps(
                value, indent=indent and 2, ensure_ascii=False, default=_as_json
            ),
            sqlquote=lambda value: "'" + show(value).replace("'", "''") + "'",
            # Oxy's engine has these, and Jinja2 does not.
            split=lambda text, split=None, maxsplits=-1: str(text).split(split, maxsplits),
            lines=lambda text: str(text).splitlines(),
            bool=bool,
            zip=lambda *lists: [list(items) for items in zip(*lists, strict=False)],
        )
        self.tests.update(
            startingwith=lambda text, start: str(text).startswith(start),
            endingwith=lambda text, end: str(text).endswith(end),
        )
        for name in self.filters.keys() & {*_PADDERS, "format", "join", "replace"}:
            self.filters[name] = _bounded(name, self.filters[name])
        self.compiled = lru_cache(maxsize=2048)(self.from_string)

    def _parse(self, source: str, name: str | None, filename: str | None) -> nodes.Template:
        tree: nodes.Template = _Limiter().visit(super()._parse(source, name, filename))
        tree.set_environment(self)
        return tree

    def getattr(self, obj: Any, attribute: str) -> Any:
        # A key named `items` or `values` is data, not the method of a dict.
        if isinstance(obj, Mapping) and attribute in obj:
            return obj[attribute]
        return super().getattr(obj, attribute)

    def call(self, context: Any, callee: Any, /, *args: Any, **kwargs: Any) -> Any:
        _tick()
        method = getattr(callee, "__wrapped__", callee)
        if isinstance(text := getattr(method, "__self__", None), str):
            _check_growth(method.__name__, text, args)
        return _sized(super().call(context, callee, *args, **kwargs))

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        for one, other in (left, right), (right, left):
            if operator == "*" and isinstance(one, Sized) and isinstance(other, int):
                _check_size(len(one) * other)
        if operator == "%":
            _check_growth("format", left, ())
        if "*" in operator and isinstance(left, int) and isinstance(right, int):
            factor = right if operator == "**" else 1
            if left.bit_length() * factor > _MAX_EXPONENT_BITS:
                raise jinja2.TemplateError("it makes a number that is too large")
        return _sized(super().call_binop(context, operator, left, right))


def _as_json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if isinstance(value, Iterable) else str(value)


_TEXT = Sandbox()


def clock(defaults: Defaults) -> Callable[..., str]:
    """The template function `now(utc=false, fmt=...)`, on the project's date and time zone."""

    def now(utc: bool = False, fmt: str | None = None) -> str:
        moment = datetime.now(ZoneInfo(defaults.time_zone))
        if defaults.today:
            moment = datetime.combine(defaults.today, moment.timetz())
        moment = moment.astimezone(UTC) if utc else moment
        return moment.strftime(fmt) if fmt else moment.isoformat(timespec="seconds")

    return now


def render(
    template: Template,
    names: Mapping[str, Any],
    warn: Callable[[str], None] | None = None,
    sandbox: Sandbox = _TEXT,
) -> str:
    """Render a template. An undefined name is passed to `warn`, or is an error without it."""
    with _limits(template, warn):
        pieces, size = [], 0
        for piece in sandbox.compiled(template.text).generate(names):
            _check_size(size := size + len(piece))
            pieces.append(piece)
        return "".join(pieces)


def evaluate(template: Template, names: Mapping[str, Any]) -> Any:
    """The value of one expression, written with or without braces; `None` if it is undefined."""
    expression = template.text.strip()
    if expression.startswith("{{") and expression.endswith("}}"):
        expression = expression[2:-2]
    with _limits(template, lambda message: None):
        value = _TEXT.compile_expression(expression)(names)
        return list(_timed(value)) if isinstance(value, Iterator | range) else value


def names_in(template: Template) -> frozenset[str]:
    """The top-level names that a template reads. Raises if it is not valid Jinja."""
    with _limits(template, None):
        return _undeclared(template.text)


@lru_cache(maxsize=2048)
def _undeclared(text: str) -> frozenset[str]:
    return frozenset(meta.find_undeclared_variables(_TEXT.parse(text)))


@contextmanager
def _limits(template: Template, warn: Callable[[str], None] | None) -> Iterator[None]:
    def on_undefined(name: str) -> None:
        if warn is None:
            raise jinja2.UndefinedError(f"`{name}` is not defined")
        message = f"The template uses `{name}`, which is not defined, so it prints as nothing."
        warn(located(message, template.path, template.line))

    token = _rendering.set(_Rendering(time.thread_time() + MAX_SECONDS, on_undefined))
    try:
        yield
    except OxyError:
        raise
    except Exception as error:
        offset = getattr(error, "lineno", None) or _template_line(error.__traceback__)
        line = template.line and template.line + offset - 1
        reason = "it calls itself without end" if isinstance(error, RecursionError) else error
        message = f"The template failed: {str(reason).rstrip('.')}."
        raise ProjectError(message, template.path, line) from None
    finally:
        _rendering.reset(token)


def _template_line(traceback: TracebackType | None) -> int:
    line = 1
    while traceback:
        if traceback.tb_frame.f_code.co_filename == "<template>":
            line = traceback.tb_lineno
        traceback = traceback.tb_next
    return line
