"""Reading what follows a magic's name."""

from __future__ import annotations

import argparse
import keyword
import re
from collections.abc import Mapping
from typing import Any, NoReturn

from oxy_nb.errors import ProjectError

PLACEHOLDER = re.compile(r"\{\{[ \t]*([^\W\d]\w*)[ \t]*\}\}")
_WORD = re.compile(r"""([\w-]+=)?("(?:[^"]|"")*"|'(?:[^']|'')*')(?!\S)|(\S+)""")
_LEADING_FLAG = re.compile(r"\s*(-[odt]|--(?:model|route|new|fresh))\s")
_ROUTER = re.compile(r"""\s*(?:-a|--agent)(?:(?:\s+|=)("[^"]*"|'[^']*'|\S+)|\s*$)""")
_STORED = re.compile(r"""(?:^|\s)(?:-o\s*|--out[\s=]+)["']?(\w+)["']?(?!\S)""")


class Flags(argparse.ArgumentParser):
    def __init__(self, usage: str) -> None:
        super().__init__(add_help=False, allow_abbrev=False)
        self.synopsis = usage
        self.add_argument("-o", "--out", type=_variable)
        self.add_argument("-d", "--data", type=_variable, action="append", default=[])

    def error(self, message: str) -> NoReturn:
        raise ProjectError(f"{message[:1].upper()}{message[1:]}.\nUsage: {self.synopsis}")


def _variable(name: str) -> str:
    if not name.isidentifier() or keyword.iskeyword(name):
        raise argparse.ArgumentTypeError(f"`{name}` cannot be the name of a variable")
    return name


AGENT_FLAGS = Flags(
    "%%agent [AGENT] [-o VAR] [-d DF]... [-t FUNC]... [--model M] [--route PATH] [--new] "
    "[--fresh], with the question on the lines below"
)
AGENT_FLAGS.add_argument("agent", nargs="?")
AGENT_FLAGS.add_argument("-t", "--tool", type=_variable, action="append", default=[])
AGENT_FLAGS.add_argument("--model")
AGENT_FLAGS.add_argument("--route")
AGENT_FLAGS.add_argument("--new", action="store_true")
AGENT_FLAGS.add_argument("--fresh", action="store_true")

SQL_FLAGS = Flags("%%oxy sql [DATABASE] [-o VAR] [-d DF]..., with the SQL on the lines below")
SQL_FLAGS.add_argument("command", choices=["sql"])
SQL_FLAGS.add_argument("database", nargs="?")


def substitute(text: str, namespace: Mapping[str, Any]) -> str:
    """Replace each `{{ name }}`. What a variable holds is not searched again."""
    return PLACEHOLDER.sub(lambda found: str(look_up(found[1], namespace)), text)


def look_up(name: str, namespace: Mapping[str, Any]) -> Any:
    if name not in namespace:
        raise ProjectError(f"There is no variable `{name}`. Run the cell that sets it first.")
    return namespace[name]


def words(line: str, namespace: Mapping[str, Any]) -> list[str]:
    """Split at spaces outside quotes. A variable's value stays inside its one word.

    Unlike in a shell, the apostrophe of `what's` and the backslash of a path are ordinary.
    """
    found = _WORD.findall(PLACEHOLDER.sub(r"{{\1}}", line))
    return [substitute(plain or key + _unquoted(text), namespace) for key, text, plain in found]


def quoted(word: str) -> str:
    """A spelling that `words` reads back as this one word."""
    return word if re.fullmatch(r"[^\s'\"]+", word) else '"' + word.replace('"', '""') + '"'


def _unquoted(text: str) -> str:
    return text[1:-1].replace(text[0] * 2, text[0])


def stored_names(line: str) -> list[str]:
    """What `-o` names, even on a line that is otherwise wrong."""
    return _STORED.findall(line)


def refuse_flags(question: str) -> None:
    """`%agent` has none, and would otherwise pass them to the model as words."""
    if flag := _LEADING_FLAG.match(question):
        raise ProjectError(
            f"%agent takes only a question. For {flag[1]}, write %%agent with its flags, "
            "and the question on the line below."
        )


def router_and_question(line: str) -> tuple[str | None, str]:
    """Only a leading `-a` is a flag. All the rest is the question."""
    if not (flag := _ROUTER.match(line)):
        return None, line.strip()
    if not flag[1]:
        raise ProjectError("-a needs the name of a router.\nUsage: %route [-a ROUTER] [QUESTION]")
    return flag[1].strip("\"'"), line[flag.end() :].strip()
