"""The magics, and the output and controls that they draw."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

from oxy_nb.notebook.completion import Completer
from oxy_nb.notebook.magics import OxyMagics
from oxy_nb.notebook.transform import lost_question, protect_questions

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell


def load(shell: InteractiveShell) -> None:
    """Install everything. Loading again keeps the conversation and the settings."""
    if protect_questions in shell.input_transformers_cleanup:
        return
    magics = OxyMagics(shell)
    shell.register_magics(magics)
    shell.input_transformers_cleanup.insert(0, protect_questions)
    shell.events.register("pre_run_cell", magics.workspace.begin_cell)
    shell.Completer.custom_matchers.append(Completer(magics.workspace).matcher())
    if line := lost_question(magics.workspace.cells.source):
        sys.stderr.write(
            f"IPython read this cell before oxy_nb was loaded, so the final `?` of `{line}` "
            "asks for help. Give %load_ext a cell of its own.\n"
        )

    def bundle(result: Any) -> dict[str, str]:
        from oxy_nb.notebook.render.card import Card

        return Card.of(result, magics.page_size).bundle()

    formatter: Any = shell.display_formatter
    for name in "Answer", "Decision":
        formatter.mimebundle_formatter.for_type_by_name("oxy_nb.results", name, bundle)
