"""`%%agent`, `%agent`, `%route`, `%oxy` and `%%oxy sql`."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from IPython.core.magic import (
    Magics,
    line_cell_magic,
    line_magic,
    magics_class,
    needs_local_scope,
    no_var_expand,
)

from oxy_nb.errors import NoRoute, OxyError, ProjectError
from oxy_nb.notebook import lines
from oxy_nb.notebook.settings import Settings
from oxy_nb.notebook.workspace import Workspace

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

    from oxy_nb.results import Answer, Decision

T = TypeVar("T")
Names = Mapping[str, Any]


@magics_class
class OxyMagics(Magics, Settings):
    def __init__(self, shell: InteractiveShell) -> None:
        super().__init__(shell)
        self.workspace = Workspace(shell, self)

    @line_cell_magic("agent")  # type: ignore[arg-type]
    @needs_local_scope
    @no_var_expand
    def ask(
        self,
        line: str,
        cell: str | None = None,
        local_ns: Names | None = None,
        assigned: bool = False,
    ) -> Answer | None:
        """Ask a question about your data.

        %agent QUESTION

        %%agent [AGENT] [-o VAR] [-d DF]... [-t FUNC]... [--model M] [--route PATH] [--new] [--fresh]
        Which products sold best in {{ month }}?

        AGENT         an agent or router, by name or path; `%oxy list` shows them
        -o VAR        store the Answer (VAR.df, VAR.sql, VAR.text); a failure unbinds VAR
        -d DF         make a pandas, Polars or Arrow frame a table; this needs no project
        -t FUNC       make a function a tool
        --model M     a name from config.yml, or vendor:model_ref
        --route PATH  skip the router, and run this route
        --new         start the conversation again
        --fresh       ask the model again instead of replaying its recorded replies

        {{ name }} is replaced by that variable. Every other character arrives as typed.
        Cells share a conversation, and a re-run cell replaces its own turn.
        `%config OxyMagics` lists the settings.
        """  # noqa: E501
        flags = "" if cell is None else line
        answer = self._briefly(lambda: self._ask(line, cell, self._names(local_ns)), flags)
        return answer if assigned else None

    @line_magic
    @needs_local_scope
    @no_var_expand
    def route(
        self, line: str, local_ns: Names | None = None, assigned: bool = False
    ) -> Decision | None:
        """Show where a question would go, and why, without running the route.

        %route [-a ROUTER] [QUESTION]

        The inspector ranks the routes again as you type, and can run or teach one. Its other
        tabs list every route, and the ledger of decisions.
        """
        decision = self._briefly(lambda: self._route(line, self._names(local_ns)))
        return decision if assigned else None

    @line_cell_magic
    @needs_local_scope
    @no_var_expand
    def oxy(self, line: str, cell: str | None = None, local_ns: Names | None = None) -> None:
        """Run a command of `oxy-nb`, or your own SQL.

        %oxy COMMAND       any command; `%oxy --help` lists them
        %oxy use [PATH]    open the project at PATH, or name the open one
        %oxy model [M]     use this model in every cell, until `%oxy model --reset`

        %%oxy sql [DATABASE] [-o VAR] [-d DF]...
        select * from orders where country = {{ country }}

        The SQL must be one read-only statement. {{ name }} is passed as a value, never as SQL.
        """
        from oxy_nb.notebook.commands import run_command, run_sql

        names = self._names(local_ns)
        if cell is None:
            self._briefly(lambda: run_command(self.workspace, lines.words(line, names)))
        else:
            self._briefly(lambda: run_sql(self.workspace, line, cell, names), line)

    def _ask(self, line: str, text: str | None, names: Names) -> Answer:
        from oxy_nb.notebook.question import Question, frames
        from oxy_nb.notebook.view import AnswerView

        if text is None:
            lines.refuse_flags(line)
            line, text = "", line
        turn = self.workspace.cells.next_turn()
        flags = lines.AGENT_FLAGS.parse_args(lines.words(line, names))
        question = Question(
            text=lines.substitute(text, names),
            project=self.workspace.project,
            agent=flags.agent,
            session=self.workspace.session,
            turn=turn,
            data=frames(flags.data, names),
            tools=_functions(flags.tool, names),
            model=flags.model or self.model,
            route=flags.route,
            new=flags.new,
            fresh=flags.fresh,
            stored_as=flags.out,
            namespace=self.workspace.shell.user_ns,
        )
        view = AnswerView(self.workspace.new_output(), question.project, self.page_size)
        return view.ask(question)

    def _route(self, line: str, names: Names) -> Decision | None:
        from oxy_nb.notebook.commands import inspect_route

        router, question = lines.router_and_question(line)
        router = router and lines.substitute(router, names)
        return inspect_route(self.workspace, router, lines.substitute(question, names))

    def _names(self, local: Names | None) -> Names:
        return ChainMap(local or {}, self.workspace.shell.user_ns)  # type: ignore[arg-type]

    def _briefly(self, work: Callable[[], T], flags: str = "") -> T:
        """Fail the cell, so that Run All stops, with one message and no stale `-o` variable."""
        try:
            return work()
        except BaseException as error:
            for name in lines.stored_names(flags):
                self.workspace.shell.user_ns.pop(name, None)
            if isinstance(error, OxyError | KeyboardInterrupt):
                message = _message(error)
                error._render_traceback_ = lambda: [message]  # type: ignore[union-attr]
                # IPython prints a whole traceback if it finds an exception group in there.
                error.__context__ = None
            raise


def _message(error: BaseException) -> str:
    from oxy_nb.cli.text import printable

    if isinstance(error, KeyboardInterrupt):
        return "Stopped."
    if isinstance(error, NoRoute):
        return "NoRoute: No route fits this question. Choose one, or pin one with --route PATH."
    return f"{type(error).__name__}: {printable(str(error))}"


def _functions(wanted: Iterable[str], names: Names) -> list[Callable[..., Any]]:
    functions = {name: lines.look_up(name, names) for name in wanted}
    for name, function in functions.items():
        if not callable(function):
            raise ProjectError(f"-t takes a function, and `{name}` is not one. For data, use -d.")
    return list(functions.values())
