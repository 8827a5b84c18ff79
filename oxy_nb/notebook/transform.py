"""Carrying a question past IPython's own syntax, which would rewrite it."""

from __future__ import annotations

import re
import tokenize

from IPython.core.inputtransformer2 import TransformerManager

_CELL = re.compile(r"\s*%%(agent|oxy)(?:[ \t]+([^\n]*)|\r)?(?:\n(.*))?", re.DOTALL)
_LINE = re.compile(
    r"([ \t]*)(?:([\w.]+)[ \t]*=[ \t]*(?!%oxy))?%(agent|route|oxy)(?:[ \t]+(.*)|\r)?"
)


def protect_questions(lines: list[str]) -> list[str]:
    """Turn our magics into calls, so that a final `?` or a leading `...` stays as it is."""
    source = "".join(lines)
    if cell := _CELL.fullmatch(source):
        # IPython refuses an empty body before the magic could unbind its `-o`.
        arguments = cell[1], (cell[2] or "").strip(), cell[3] or "\n"
        return [f"get_ipython().run_cell_magic{arguments!r}\n"]
    if source.lstrip().startswith("%%") or not re.search("%(agent|route|oxy)", source):
        return lines
    done = ""
    for line in source.removesuffix("\n").split("\n"):
        magic = _LINE.fullmatch(line)
        done += (_call(*magic.groups("")) if magic and not _unfinished(done) else line) + "\n"
    return done.splitlines(keepends=True)


# The terminal then still sees a cell magic, and waits for the blank line that ends it.
protect_questions.has_side_effects = True  # type: ignore[attr-defined]


def lost_question(source: str) -> str | None:
    """A line that IPython takes for a request for help, in a cell read before we were loaded."""
    magics = filter(None, map(_LINE.fullmatch, source.split("\n")))
    return next((m[0].strip() for m in magics if m[4] and m[4].rstrip().endswith("?")), None)


def _call(indent: str, target: str, name: str, line: str) -> str:
    if not target:
        return f"{indent}get_ipython().run_line_magic({name!r}, {line.strip()!r})"
    # A magic that always returned its result would show it twice, and `Out` would keep it.
    magic = f"get_ipython().find_line_magic({name!r})"
    return f"{indent}{target} = {magic}({line.strip()!r}, local_ns=locals(), assigned=True)"


def _unfinished(source: str) -> bool:
    """True if the next line would be inside a string or brackets."""
    python = TransformerManager().do_token_transforms(source.splitlines(keepends=True))
    try:
        list(tokenize.generate_tokens(iter(python).__next__))
    except (tokenize.TokenError, SyntaxError):
        return True
    return False
