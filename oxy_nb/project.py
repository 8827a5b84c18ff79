"""The public API: a project opens a path and runs it."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from oxy_nb.cancellation import Cancellation
from oxy_nb.config.agents import AGENT_SUFFIX
from oxy_nb.config.files import ProjectFiles
from oxy_nb.config.kinds import UNSUPPORTED, kind_of
from oxy_nb.config.routers import RouterFile
from oxy_nb.config.section import did_you_mean
from oxy_nb.conversation import Conversation
from oxy_nb.errors import OxyError, ProjectError, Unsupported
from oxy_nb.events import Event
from oxy_nb.resources import Resources
from oxy_nb.results import Answer, Decision
from oxy_nb.run import Call, Run, Turn

if TYPE_CHECKING:
    import pandas as pd

    from oxy_nb.routing.router import Routers

Listener = Callable[[Event], None]

MAX_QUESTION_LENGTH = 10_000
# Stands for the agent that answers where there is no project.
BUILT_IN_ANALYST = "built-in analyst"


class Project:
    """The nearest folder, from `path` upwards, that holds `config.yml`.

    `settings` take the place of the `defaults` in that file. The methods that run something take
    `on_event`, which is called in the caller's thread as the work goes on; Ctrl-C stops them.
    """

    def __init__(self, path: str | Path = ".", *, settings: Mapping[str, Any] | None = None):
        self.files = ProjectFiles(path, settings)
        self.resources = Resources(self.files)
        self._conversations: dict[str, Conversation] = defaultdict(Conversation)
        # A faulty config.yml is reported now, not at the first question.
        self.files.defaults  # noqa: B018

    def __repr__(self) -> str:
        return f"Project({str(self.root)!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Release connections. The project can still be used, and then opens them again."""
        self.resources.close()

    @property
    def root(self) -> Path:
        return self.files.root

    @property
    def routers(self) -> Routers:
        from oxy_nb.routing.router import Routers

        return self.resources.shared(Routers)

    def ask(
        self,
        question: str,
        agent: str | None = None,
        *,
        session: str | None = None,
        data: Mapping[str, Any] | None = None,
        tools: Iterable[Callable[..., Any]] | None = None,
        model: str | None = None,
        route: str | None = None,
        fresh: bool = False,
        turn: str | None = None,
        new: bool = False,
        on_event: Listener | None = None,
        cancellation: Cancellation | None = None,
    ) -> Answer:
        """Answer a question. Raises `NoRoute` if the router abstains.

        Within a `session`, asking again with the same `turn` key replaces that turn, and `new`
        starts the conversation again. `cancellation` lets another thread stop the run.
        """
        conversation = Conversation() if session is None else self._conversations[session]
        turn = conversation.begin(turn, new)
        question = _checked(question)
        run = self.new_run(
            on_event,
            session=session,
            history=conversation.before(turn),
            data=dict(data or {}),
            tools=tuple(tools or ()),
            model=model,
            fresh=fresh,
            cancellation=cancellation or Cancellation(),
        )
        if route is None:
            path = self.find_agent(agent)
            answer = self.complete(run, lambda run: run.call(Call(path, question)), question)
        else:
            chosen, router = self.files.relative(route), self._router_if_any(agent)
            answer = self.complete(
                run, lambda run: self.routers.answer_with(chosen, router, question, run), question
            )
        answered_by = answer.decision.route if answer.decision else None
        conversation.finish(turn, Turn(question, answer.text, answer.sql, answered_by))
        return answer

    def route(
        self,
        question: str,
        agent: str | None = None,
        *,
        session: str | None = None,
        model: str | None = None,
        turn: str | None = None,
        on_event: Listener | None = None,
    ) -> Decision:
        """Decide where a question would go, and run nothing."""
        question, router = _checked(question), self.find_router(agent)
        conversation = Conversation() if session is None else self._conversations[session]
        history = conversation.before(turn and conversation.begin(turn, new=False))
        run = self.new_run(on_event, session=session, history=history, model=model)
        decision = run.execute(lambda run: self.routers.decide(router, question, run))
        for finish in run.on_success:
            finish()
        return decision

    def forget(self, session: str, turn: str) -> None:
        """Take a turn out of the conversation, keeping its place."""
        self._conversations[session].begin(turn, new=False)

    def run(
        self,
        path: str | Path,
        variables: Mapping[str, Any] | None = None,
        *,
        model: str | None = None,
        fresh: bool = False,
        on_event: Listener | None = None,
    ) -> Answer:
        """Run a SQL file or a workflow."""
        call = Call(self.files.relative(path), variables=dict(variables or {}))
        if kind_of(call.path) == "agent":
            raise ProjectError("An agent needs a question, so use `ask`.", call.path)
        run = self.new_run(on_event, model=model, fresh=fresh)
        return replace(self.complete(run, lambda run: run.call(call)), verified=True)

    def sql(
        self,
        query: str,
        database: str | None = None,
        *,
        data: Mapping[str, Any] | None = None,
        on_event: Listener | None = None,
    ) -> Answer:
        """Run one read-only statement."""
        run = self.new_run(on_event, data=dict(data or {}))
        return self.complete(run, lambda run: self.resources.databases.query(query, database, run))

    def prompt(self, agent: str | None = None, question: str = "") -> str:
        """The system instructions as they are sent."""
        return self.render_prompt(agent, question).text

    def render_prompt(self, agent: str | None = None, question: str = "") -> Answer:
        """The system instructions as `text`, with the `warnings` that rendering them gave."""
        path = self.find_agent(agent)

        def render(run: Run) -> Answer:
            from oxy_nb.agent.instructions import instructions_for

            file = self.files.agent(path)
            run.warn(*file.warnings)
            if isinstance(file, RouterFile):
                return Answer(self.routers.prompt(path, question, run))
            return Answer(instructions_for(file, question, self.resources, run))

        return self.complete(self.new_run(), render)

    def teach(self, question: str, route: str, agent: str | None = None) -> None:
        """Send this question to `route` from now on."""
        self.routers.teach(self.find_router(agent), _checked(question), self.files.relative(route))

    def unteach(self, question: str, agent: str | None = None) -> None:
        """Undo `teach`."""
        self.routers.unteach(self.find_router(agent), _checked(question))

    def save(self, answer: Answer, name: str | None = None, *, question: str | None = None) -> Path:
        """Keep an answer's SQL as a verified query. `question` replaces the one that was asked."""
        from oxy_nb.saving import draft_query

        return draft_query(self.resources, answer, name, question).write()

    def ledger(self) -> pd.DataFrame:
        """Every routing decision, oldest first."""
        return self.routers.ledger.frame()

    def find_agent(self, agent: str | None = None) -> str:
        """The path of the agent or router with this name or path, or of the default one."""
        if agent is None and not self.files.has_config:
            return BUILT_IN_ANALYST
        agent = agent or self.files.defaults.agent
        if agent and str(agent).endswith(AGENT_SUFFIX) and self.files.path(agent).is_file():
            return self.files.relative(agent)
        paths = self.files.discover("agent")
        if not agent:
            routers = [path for path in paths if self._is_router(path)]
            return _only(routers or paths, "Name one, or set `defaults.agent` in config.yml.")
        names = {path: self._names(path) for path in paths}
        if named := [path for path in paths if agent in names[path]]:
            return _only(named, "Give its path.")
        hint = did_you_mean(str(agent), (name for known in names.values() for name in known))
        advice = hint or " `oxy-nb list` shows those that there are."
        raise ProjectError(f"There is no agent `{agent}`.{advice}")

    def find_router(self, agent: str | None = None) -> str:
        """Like `find_agent`, but the result must be a router."""
        if router := self._router_if_any(agent):
            return router
        if agent is not None:
            raise ProjectError(f"`{agent}` is not a router, so it has no routes to choose from.")
        routers = [path for path in self.files.discover("agent") if self._is_router(path)]
        if not routers:
            raise ProjectError("There is no router here. `oxy-nb init` writes a project with one.")
        return _only(routers, "Name one.")

    def new_run(self, on_event: Listener | None = None, **options: Any) -> Run:
        listener = on_event or (lambda event: None)
        run = Run(self._dispatch, listener, self.files.secrets.redact, **options)
        run.warn(*self.files.config.warnings)
        return run

    def complete(self, run: Run, work: Callable[[Run], Answer], question: str = "") -> Answer:
        """Do a run's work, and give its answer, or its error, the record of the whole run."""
        start = time.perf_counter()

        def with_record(answer: Answer) -> Answer:
            run.warn(*answer.warnings)
            return replace(
                answer,
                text=run.redact(answer.text),
                question=question,
                earlier_questions=[turn.question for turn in run.history],
                frames=list(run.data),
                steps=list(run.steps),
                warnings=list(run.warnings),
                usage=run.usage,
                replayed=run.replayed,
                seconds=time.perf_counter() - start,
            )

        try:
            answer = run.execute(work)
        except OxyError as error:
            error.message = run.redact(error.message)
            error.args = (error.message,)
            error.partial = with_record(error.partial or Answer())
            raise
        for finish in run.on_success:
            finish()
        return with_record(answer)

    def _dispatch(self, call: Call, run: Run) -> Answer:
        kind = kind_of(call.path)
        if kind == "query":
            return self.resources.databases.run_file(call.path, call.variables, run)
        if kind == "workflow":
            from oxy_nb.workflow.runner import run_workflow

            return run_workflow(call, self.resources, run)
        if kind in UNSUPPORTED:
            message = f"oxy-nb cannot run Oxy's {kind} files. Use Oxy for this one."
            raise Unsupported(message, call.path)
        if call.path == BUILT_IN_ANALYST:
            from oxy_nb.agent.built_in import built_in_analyst

            file = built_in_analyst(run)
        elif kind == "agent":
            loaded = self.files.agent(call.path)
            run.warn(*loaded.warnings)
            if isinstance(loaded, RouterFile):
                return self.routers.answer(call, run)
            file = loaded
        else:
            raise ProjectError("Only a .sql, .agent.yml or .workflow.yml file can run.", call.path)
        from oxy_nb.agent.loop import run_agent

        return run_agent(file, call, self.resources, run)

    def _router_if_any(self, agent: str | None) -> str | None:
        try:
            path = self.find_agent(agent)
        except ProjectError:
            if agent is None:
                return None
            raise
        is_router = path != BUILT_IN_ANALYST and isinstance(self.files.agent(path), RouterFile)
        return path if is_router else None

    def _is_router(self, path: str) -> bool:
        try:
            return isinstance(self.files.agent(path), RouterFile)
        except ProjectError:
            # A broken router must fail, not quietly hand its questions to some agent.
            return any(line.startswith("routes:") for line in self.files.read(path).splitlines())

    def _names(self, path: str) -> set[str]:
        stem = path.removesuffix(AGENT_SUFFIX)
        names = {stem, stem.rpartition("/")[2], path.rpartition("/")[2]}
        try:
            return names | {self.files.agent(path).name}
        except ProjectError:
            return names


def _checked(question: str) -> str:
    if not isinstance(question, str) or not question.strip():
        raise ProjectError("The question is empty. Write what you want to know.")
    if len(question) > MAX_QUESTION_LENGTH:
        raise ProjectError(
            f"The question has {len(question):,} characters, and the limit is "
            f"{MAX_QUESTION_LENGTH:,}. Shorten it, and pass data as a frame instead."
        )
    # A lone surrogate, from a broken paste, could be neither embedded nor stored.
    return question.strip().encode(errors="replace").decode()


def _only(paths: list[str], advice: str) -> str:
    if not paths:
        raise ProjectError("This project has no .agent.yml file. `oxy-nb init` writes some.")
    if len(paths) > 1:
        raise ProjectError(f"Several agents could be meant: {', '.join(paths[:8])}. {advice}")
    return paths[0]
