"""A cell's question with its flags, kept so that a click can ask it again by another route."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from oxy_nb.cancellation import Cancellation
from oxy_nb.errors import ProjectError
from oxy_nb.notebook.lines import look_up
from oxy_nb.results import Answer

if TYPE_CHECKING:
    from oxy_nb.project import Listener, Project


@dataclass(frozen=True, eq=False)
class Question:
    text: str
    project: Project
    agent: str | None = None
    session: str | None = None
    turn: str | None = None
    data: Mapping[str, Any] = field(default_factory=dict)
    tools: Sequence[Callable[..., Any]] = ()
    model: str | None = None
    route: str | None = None
    new: bool = False
    fresh: bool = False
    stored_as: str | None = None
    namespace: dict[str, Any] = field(default_factory=dict)

    def ask(self, listener: Listener, cancellation: Cancellation | None = None) -> Answer:
        if self.stored_as:
            self.namespace.pop(self.stored_as, None)
        answer = self.project.ask(
            self.text,
            self.agent,
            session=self.session,
            turn=self.turn,
            data=self.data,
            tools=self.tools,
            model=self.model,
            route=self.route,
            new=self.new,
            fresh=self.fresh,
            on_event=listener,
            cancellation=cancellation,
        )
        if self.stored_as:
            self.namespace[self.stored_as] = answer
        return answer


def frames(wanted: Iterable[str], names: Mapping[str, Any]) -> dict[str, Any]:
    """The variables of `-d`. An earlier `Answer` stands for its table."""
    found = {name: look_up(name, names) for name in wanted}
    for name, value in found.items():
        if isinstance(value, Answer):
            if value.df is None:
                raise ProjectError(f"The answer in `{name}` has no table, so -d cannot share it.")
            found[name] = value.df
    return found
