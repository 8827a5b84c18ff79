"""Jinja that keeps what a template printed apart from what its author wrote."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.visitor import NodeTransformer

from oxy_nb.config.templates import Sandbox, Template, render, show
from oxy_nb.data.binding.marks import Authored, Composed, Slot, Text, keeping_marks

_MARK_KEEPING = ("upper", "lower", "title", "capitalize")
_NOTHING = Authored("")
_PLACEHOLDER = re.compile(r"%s|%%")


def compose(
    template: Template, names: Mapping[str, Any], warn: Callable[[str], None] | None = None
) -> Composed:
    """Render text that may later be used as SQL. An undefined name goes to `warn`, or fails."""
    whole: list[Composed] = []
    render(template, {**names, _KEEP: whole.append}, warn, _SANDBOX)
    return whole[0]


def _printed(value: Any) -> Composed:
    if isinstance(value, jinja2.Undefined):
        return Composed.of([str(value)])
    return Composed.of([Slot(value)])


def _concat(chunks: Iterable[str]) -> Composed:
    """Join a template's output, in which every plain string is the template's own text."""
    return Composed.of(
        piece for chunk in chunks for piece in getattr(chunk, "pieces", None) or [chunk]
    )


def _piece(value: Any) -> str | Slot:
    """An operand of `~` or a separator. The author's may hold the quotes around a value."""
    return str(value) if isinstance(value, Authored | jinja2.Undefined) else Slot(value)


def _glue(*operands: Any) -> str:
    pieces = [_piece(operand) for operand in operands]
    whole = Composed.of(pieces)
    return whole if any(isinstance(piece, Slot) for piece in pieces) else Authored(whole)


def _join(items: Iterable[Any], d: Any = _NOTHING, attribute: str | None = None) -> Composed:
    values = [item if attribute is None else _SANDBOX.getitem(item, attribute) for item in items]
    return Composed.of([piece for value in values for piece in (_piece(d), Slot(value))][1:])


def _sqlquote(value: Any) -> Composed:
    # The text doubles inner quotes, for where it is shown or exported; binding escapes anew.
    quoted = Composed("'" + show(value).replace("'", "''") + "'")
    quoted.pieces = ("'", Slot(Text(show(value))), "'")
    return quoted


def _replace(text: Any, old: str, new: str, count: int = -1) -> str:
    if (old, new) in (("'", "''"), ("'", "\\'"), ("\\", "\\\\")):
        # The author escapes by hand, which binding would do a second time.
        escaped = Composed(show(text).replace(old, new, count))
        escaped.pieces = (Slot(text),)
        return escaped
    if isinstance(new, Authored):
        return keeping_marks(lambda piece: piece.replace(old, new, count), text)
    return show(text).replace(show(old), show(new), count)


def _format(pattern: Any, *args: Any, **kwargs: Any) -> str:
    plain = isinstance(pattern, Authored) and "%" not in _PLACEHOLDER.sub("", pattern)
    if not plain or pattern.count("%s") != len(args):
        return str(pattern) % (kwargs or args)
    texts = [text.replace("%%", "%") for text in pattern.split("%s")]
    slots = zip(map(Slot, args), texts[1:], strict=True)
    return Composed.of([texts[0], *(piece for pair in slots for piece in pair)])


def _trim(text: Any, chars: str | None = None) -> str:
    if not isinstance(text, Composed):
        return keeping_marks(lambda piece: piece.strip(chars), text)
    pieces = list(text.pieces) or [""]
    for end, strip in (0, str.lstrip), (-1, str.rstrip):
        piece = pieces[end]
        if isinstance(piece, str):
            pieces[end] = strip(piece, chars)
        elif isinstance(piece.value, str):
            pieces[end] = Slot(_trim(piece.value, chars))
    return Composed.of(pieces)


def _filtered(node: nodes.Expr, name: str, *args: nodes.Expr) -> nodes.Filter:
    return nodes.Filter(node, name, list(args), [], None, None, lineno=node.lineno)


class _Marker(NodeTransformer):
    def visit_Const(self, node: nodes.Const) -> nodes.Node:
        return _filtered(node, "_authored") if isinstance(node.value, str) else node

    def visit_Concat(self, node: nodes.Concat) -> nodes.Node:
        self.generic_visit(node)
        return _filtered(node.nodes[0], "_glue", *node.nodes[1:])

    def visit_FilterBlock(self, node: nodes.FilterBlock) -> nodes.Node:
        # Jinja prints what this filter returns as if it were the template's own text.
        self.generic_visit(node)
        node.filter = _filtered(node.filter, "_printed")
        return node


_KEEP = "_keep_composed"


class _MarkingSandbox(Sandbox):
    concat = staticmethod(_concat)

    def __init__(self) -> None:
        super().__init__(_printed)
        for name in _MARK_KEEPING:
            change = self.filters[name]
            self.filters[name] = lambda text, change=change: keeping_marks(change, text)
        own: dict[str, Callable[..., Any]] = {
            "_authored": Authored,
            "_glue": _glue,
            "_printed": _printed,
            "format": _format,
            "join": _join,
            "replace": _replace,
            "sqlquote": _sqlquote,
            "string": lambda value: keeping_marks(str, value),
            "trim": _trim,
        }
        self.filters.update({name: _at_run_time(function) for name, function in own.items()})

    def _parse(self, source: str, name: str | None, filename: str | None) -> nodes.Template:
        tree: nodes.Template = _Marker().visit(super()._parse(source, name, filename))
        whole = nodes.Name("_whole", "load")
        keep = nodes.Call(nodes.Name(_KEEP, "load"), [whole], [], None, None)
        tree.body = [
            nodes.AssignBlock(nodes.Name("_whole", "store"), None, tree.body),
            nodes.ExprStmt(keep),
        ]
        tree.set_lineno(1)
        tree.set_environment(self)
        return tree

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        result = super().call_binop(context, operator, left, right)
        return _glue(left, right) if operator == "+" and isinstance(result, str) else result


def _at_run_time(function: Callable[..., Any]) -> Callable[..., Any]:
    """Jinja would apply a filter to constants when it compiles, and keep only the plain text."""
    return jinja2.pass_context(lambda context, *args, **kwargs: function(*args, **kwargs))


_SANDBOX = _MarkingSandbox()
