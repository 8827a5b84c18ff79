"""Buttons that work in the browser alone, since a kernel can reach no clipboard and add no cell."""

from __future__ import annotations

import json

from oxy_nb.notebook.lines import quoted
from oxy_nb.notebook.render.markup import Content, tag
from oxy_nb.results import Answer

# The text is data in an attribute, and never a part of this script.
_COPY = (
    "const d=this.dataset,"
    "say=t=>{this.textContent=t;setTimeout(()=>this.textContent=d.label,2500)};"
    "if(d.commandlinkerCommand&&this.closest('.jp-NotebookPanel'))return;"
    "if(navigator.clipboard)navigator.clipboard.writeText(d.text)"
    ".then(()=>say(d.done),()=>say('The browser refused'));else say('Needs https or localhost')"
)


def sql_buttons(answer: Answer) -> Content:
    """`Edit SQL` adds a cell in JupyterLab and Notebook, and elsewhere copies that cell's text."""
    if not answer.sql:
        return None
    line = ["%%oxy sql", *([quoted(answer.database)] if answer.database else [])]
    line += [f"-d {frame}" for frame in answer.frames]
    cell = f"{' '.join(line)}\n{answer.sql.strip()}"
    add_cell = {
        "commands": ["notebook:insert-cell-below", "notebook:replace-selection"],
        "args": [{}, {"text": cell}],
    }
    return [
        _button("Copy SQL", answer.sql.strip(), "Copied"),
        _button(
            "Edit SQL",
            cell,
            "Copied: paste it into a new cell",
            title="Edit it in a new %%oxy sql cell",
            data_commandlinker_command="apputils:run-all-enabled",
            data_commandlinker_args=json.dumps(add_cell),
        ),
    ]


def _button(label: str, text: str, done: str, **more: str) -> Content:
    return tag(
        "button", label, onclick=_COPY, data_label=label, data_text=text, data_done=done, **more
    )
