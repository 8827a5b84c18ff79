"""The `oxy-nb` command line, which `%oxy` shares."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from io import StringIO

import click

from oxy_nb.cli import asking, maintaining, starting
from oxy_nb.cli.console import Console
from oxy_nb.cli.options import Invocation, commands
from oxy_nb.errors import OxyError

__all__ = ["Console", "commands", "invoke", "main"]

for _command in (*starting.COMMANDS, *asking.COMMANDS, *maintaining.COMMANDS):
    commands.add_command(_command)


def invoke(arguments: Sequence[str], console: Console) -> None:
    """Run a command, with its results going to `console`. Any failure is an `OxyError`."""
    options = {"prog_name": "%oxy", "obj": Invocation(console), "standalone_mode": False}
    try:
        if not arguments or {"--help", "-h", "--version"} & set(arguments):
            with redirect_stdout(StringIO()) as printed:
                commands.main(list(arguments) or ["--help"], **options)  # type: ignore[call-overload]
            console.text(printed.getvalue())
        else:
            commands.main(list(arguments), **options)  # type: ignore[call-overload]
    except click.Abort:
        raise KeyboardInterrupt from None
    except click.ClickException as error:
        raise OxyError(f"{error.format_message()} See `%oxy --help`.") from None


def main() -> None:
    from oxy_nb.cli.terminal import Terminal

    terminal = Terminal()
    try:
        commands.main(prog_name="oxy-nb", obj=Invocation(terminal))
    except OxyError as error:
        terminal.fail(error)
        sys.exit(1)
    finally:
        terminal.close()
