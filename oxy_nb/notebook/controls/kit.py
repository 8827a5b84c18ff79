"""Makes widgets, and closes them all again."""

from __future__ import annotations

import hashlib
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import ipywidgets

from oxy_nb.errors import OxyError
from oxy_nb.notebook.render.markup import Content, framed, tag

# Each widget would otherwise open two more, its layout and its style. CSS does their work.
_shared: dict[type, Any] = {}


class Kit:
    """Ids follow from `name`, so that Restart and Run All saves the same notebook again."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._numbers = itertools.count()
        self._closers: list[Callable[[], object]] = []
        self._parent: Kit | None = None

    def branch(self) -> Kit:
        """A kit that closes with this one, and can also be closed alone."""
        branch = Kit(self.new_name())
        branch._parent = self
        self.on_close(branch.close)
        return branch

    def new_name(self) -> str:
        return f"{self._name}/{next(self._numbers)}"

    def on_close(self, closer: Callable[[], object]) -> None:
        self._closers.append(closer)

    def close(self) -> None:
        if self._parent and self.close in self._parent._closers:
            self._parent._closers.remove(self.close)
        while self._closers:
            self._closers.pop()()

    def box(self, children: Iterable[Any], *classes: str) -> Any:
        return self._make(ipywidgets.Box, classes, children=tuple(filter(None, children)))

    def html(self, content: Content, *classes: str) -> Any:
        return self._make(ipywidgets.HTML, classes, value=_markup(content))

    def button(self, label: str, action: Callable[[], object], tip: str = "", *classes: str) -> Any:
        button = self._make(ipywidgets.Button, classes, description=label, tooltip=tip or None)
        button.on_click(lambda _: action())
        return button

    def text(self, label: str, value: str, hint: str, changed: Callable[[], object]) -> Any:
        box = self._make(ipywidgets.Text, (), description=label, value=value, placeholder=hint)
        box.observe(lambda _: changed(), "value")
        return box

    def dropdown(
        self, label: str, options: Sequence[tuple[str, Any]], changed: Callable[[], object]
    ) -> Any:
        """No option's value may be `None`, which ipywidgets takes for an empty selection."""
        menu = self._make(ipywidgets.Dropdown, (), description=label, options=options)
        menu.observe(lambda _: changed(), "index")
        return menu

    def _make(self, kind: Any, classes: Sequence[str], **traits: Any) -> Any:
        if hasattr(kind, "style"):
            traits["style"] = _the(kind.style.klass)
        layout, model_id = _the(ipywidgets.Layout), _model_id(self.new_name())
        widget = kind(model_id=model_id, layout=layout, _dom_classes=tuple(classes), **traits)
        self.on_close(widget.close)
        return widget


def write(widget: Any, *content: Content) -> None:
    widget.value = _markup(content if any(content) else None)


def reporting(widget: Any, action: Callable[[], object]) -> Callable[[], None]:
    """A click has no cell to fail, so its error goes into this HTML widget."""

    def attempt() -> None:
        try:
            action()
        except OxyError as error:
            write(widget, tag("p.error", str(error), role="alert"))

    return attempt


def select(buttons: Iterable[Any], chosen: Any) -> None:
    for button in buttons:
        (button.add_class if button is chosen else button.remove_class)("oxy-selected")


def _markup(content: Content) -> str:
    return str(framed(content)) if content else ""


def _the(kind: type) -> Any:
    if kind not in _shared or _shared[kind].comm is None:
        _shared[kind] = kind(model_id=_model_id(kind.__name__))
    return _shared[kind]


def _model_id(name: str) -> str:
    return hashlib.sha256(f"oxy-nb/{name}".encode()).hexdigest()[:32]
