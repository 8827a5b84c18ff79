"""Buttons that work in the browser alone, since a kernel can reach no clipboard and add no cell."""

from __future__ import annotations

import json

from oxy_nb.notebook.lines import quoted
from oxy_nb.notebook.render.markup import Content, tag
from oxy_nb.results import Answer

# The SQL is data in an attribute, and never a part of these scripts.
_COPY = """
const {text, label, done} = this.dataset, say = words => {
  this.textContent = words; setTimeout(() => this.textContent = label, 2500) };
Promise.resolve().then(() => navigator.clipboard.writeText(text))
  .then(() => say(done), () => say('The browser does not allow copying'))
"""
# A new cell's editor comes a moment after the cell, and only then can it be filled.
_FILL_NEW_CELL = """
const notebook = this.closest('.jp-NotebookPanel'), own = this.closest('.jp-Cell');
const fill = tries => {
  const editor = notebook.querySelector('.jp-Cell.jp-mod-active .cm-content');
  if (editor && !own.contains(editor) && !editor.textContent) this.nextElementSibling.click();
  else if (tries) setTimeout(fill, 50, tries - 1) };
if (notebook) return void setTimeout(fill, 50, 200);
"""


def sql_buttons(answer: Answer) -> Content:
    """`Edit SQL` adds a cell in JupyterLab and Notebook, and elsewhere copies that cell's text."""
    if not answer.sql:
        return None
    line = ["%%oxy sql", *([quoted(answer.database)] if answer.database else [])]
    line += [f"-d {frame}" for frame in answer.frames]
    cell = f"{' '.join(line)}\n{answer.sql.strip()}"
    return [
        _button("Copy SQL", _COPY, answer.sql.strip(), "Copied"),
        _button(
            "Edit SQL",
            _FILL_NEW_CELL + _COPY,
            cell,
            "Copied: paste it into a new cell",
            title="Edit it in a new %%oxy sql cell",
            data_commandlinker_command="notebook:insert-cell-below",
        ),
        tag(
            "span",
            hidden="",
            data_commandlinker_command="notebook:replace-selection",
            data_commandlinker_args=json.dumps({"text": cell}),
        ),
    ]


def _button(label: str, script: str, text: str, done: str, **more: str) -> Content:
    data = {"data_label": label, "data_text": text, "data_done": done}
    return tag("button", label, onclick=script, **data, **more)
