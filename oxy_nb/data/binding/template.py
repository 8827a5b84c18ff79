"""Renders a SQL template."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from oxy_nb.config.templates import Template
from oxy_nb.data.binding.marks import Authored, Composed, Slot
from oxy_nb.data.binding.placing import Binder, ColumnTypes
from oxy_nb.data.binding.sandbox import compose
from oxy_nb.errors import QueryError

# Braces that belong to SQL: `'{{1,2},{3,4}}'`, `like '{%'` and `'{#}'`.
_SQL_BRACES = re.compile(
    r"""\{\{(?=\s*(?:-?[\d.]+|"[^"]*"|'[^']*'|NULL)\s*(?:[,:]|\}(?!\})))|(?<=')\{\{(?=\w+,)"""
    r"""|\{%(?![-+]?\s*[a-z]+\b[^\0]*?%\})|\{#(?![^\0]*?#\})"""
)


def bind(template: Template, names: Mapping[str, Any], dialect: str, columns: ColumnTypes) -> str:
    if isinstance(template.text, Composed):
        template, names = _as_second_pass(template, template.text, names)
    elif "{" not in template.text:
        return template.text
    text = _SQL_BRACES.sub(lambda match: f"{{% raw %}}{match[0]}{{% endraw %}}", template.text)
    try:
        return Binder(compose(replace(template, text=text), names), dialect, columns).sql()
    except QueryError as error:
        error.path, error.line = template.path, template.line
        raise


def _as_second_pass(
    template: Template, text: Composed, names: Mapping[str, Any]
) -> tuple[Template, Mapping[str, Any]]:
    """Rendered text as a template again, in which only the author's pieces can hold Jinja."""
    source, values = [], {}
    for index, piece in enumerate(text.pieces):
        if not isinstance(piece, Slot):
            source.append(piece)
        elif isinstance(piece.value, Authored) and "{{" in piece.value:
            source.append(piece.value)
        else:
            values[f"_value_{index}"] = piece.value
            source.append(f"{{{{ _value_{index} }}}}")
    return replace(template, text="".join(source)), {**names, **values}
