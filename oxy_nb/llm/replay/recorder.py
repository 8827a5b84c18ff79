"""Finds the recorded reply that still holds, and records new ones once a run has succeeded."""

from __future__ import annotations

import difflib
import json
import re
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from oxy_nb.config.files import ProjectFiles
from oxy_nb.config.models import ModelConfig
from oxy_nb.llm.messages import Reply, Request, ToolCall
from oxy_nb.llm.replay.literals import sql_of
from oxy_nb.llm.replay.situation import Situation
from oxy_nb.llm.replay.store import RecordedCall, RecordedReply, Recording, Store
from oxy_nb.run import Run

MAX_REPLIES_KEPT = 30
ROOT = "<project root>"


class Recorder:
    """Replay for one model call."""

    def __init__(self, request: Request, model: ModelConfig, files: ProjectFiles, run: Run) -> None:
        self._request, self._model, self._run = request, model, run
        self._root = files.root
        self._store = Store(files)
        caller = (run.stack[-1] if run.stack else "", run.repeat)
        today = files.defaults.current_date()
        self._situation = Situation(request, model, caller, today, self._portable)
        self._recording = self._store.read(self._situation.key)

    def replay(self) -> Reply | None:
        if self._run.fresh or self._recording is None:
            return None
        now = self._situation
        possible = [
            recorded
            for recorded in reversed(self._recording.replies)
            if recorded.trail == now.trail and recorded.day in (None, now.today)
        ]
        for recorded in possible:
            if recorded.evidence == now.evidence:
                return self._restored(recorded)
        for recorded in possible:
            if recorded.calls and now.digests.issuperset(recorded.rests_on):
                # What the model said beside the call, it said of other results.
                return replace(self._restored(recorded), text="")
        return None

    def diff(self, reply: Reply) -> str | None:
        """How a live reply's SQL differs from the SQL that was last recorded for the question."""
        if not (queries := _queries(reply)):
            return None
        recording = self._recording or self._store.latest(self._situation.topic)
        replies = recording.replies if recording else []
        same_place = [recorded for recorded in replies if recorded.trail == self._situation.trail]
        for recorded in reversed([*replies, *same_place]):
            if before := _queries(self._restored(recorded)):
                if before.split() == queries.split():
                    return None
                lines = before.splitlines(), queries.splitlines()
                return "\n".join(difflib.unified_diff(*lines, "recorded", "now", lineterm=""))
        return None

    def keep(self, reply: Reply) -> None:
        now, draft = self._situation, self._draft()
        self._keep_salvaged(draft)
        draft.latest = now
        self._add(draft, now, reply)

    def _keep_salvaged(self, draft: _Draft) -> None:
        """Where the agent read a call out of the last reply's text, record that call."""
        replies = [message for message in self._request.messages if isinstance(message, Reply)]
        if draft.latest and draft.replies and replies and replies[-1].calls:
            last = draft.replies[-1]
            if not last.calls and last.trail == draft.latest.trail != self._situation.trail:
                draft.replies.pop()
                self._add(draft, draft.latest, replies[-1])

    def _add(self, draft: _Draft, situation: Situation, reply: Reply) -> None:
        calls = [{"name": call.name, "arguments": call.arguments} for call in reply.calls]
        said = self._portable(json.dumps([reply.text, calls], ensure_ascii=False, default=dict))
        private = self._run.redact(said) != said or _pattern(Path.home()).search(said)
        if private or situation.follows_the_hour(reply):
            return
        text, calls = json.loads(said.encode(errors="replace"))
        recorded = RecordedReply(
            text=text,
            calls=[RecordedCall.model_validate(call) for call in calls],
            trail=situation.trail,
            evidence=situation.evidence,
            rests_on=situation.rests_on(reply),
            day=situation.today if situation.follows_the_day(reply) else None,
        )
        draft.replies.append(recorded)

    def _draft(self) -> _Draft:
        key = self._situation.key
        for pending in self._run.on_success:
            if isinstance(pending, _Draft) and pending.key == key:
                return pending
        draft = _Draft(key, self._model, self._store, self._run)
        self._run.on_success.append(draft)
        return draft

    def _restored(self, recorded: RecordedReply) -> Reply:
        def local(value: Any) -> Any:
            return json.loads(json.dumps(value).replace(ROOT, _spelled(self._root)))

        place = len(self._request.history) + len(self._request.messages)
        calls = (
            ToolCall(f"replay_{place}_{index}", call.name, local(call.arguments))
            for index, call in enumerate(recorded.calls)
        )
        return Reply(local(recorded.text), tuple(calls))

    def _portable(self, json_text: str) -> str:
        return _pattern(self._root).sub(ROOT, json_text)


@dataclass(eq=False)
class _Draft:
    """The replies that one run adds to one recording."""

    key: str
    model: ModelConfig
    store: Store
    run: Run
    replies: list[RecordedReply] = field(default_factory=list)
    latest: Situation | None = None

    def __call__(self) -> None:
        if not self.replies or (self.replies[-1].calls and self._gave_up()):
            return
        # Read again, since another kernel may have added to it meanwhile.
        before = None if self.run.fresh else self.store.read(self.key)
        replies: dict[tuple[str, str], RecordedReply] = {}
        for reply in [*(before.replies if before else []), *self.replies]:
            replies.pop((reply.trail, reply.evidence), None)
            replies[reply.trail, reply.evidence] = reply
        recording = Recording(
            key=self.key,
            model=self.model.name if self.model.vendor != "local" else "local",
            recorded=datetime.now(UTC),
            replies=_pruned(list(replies.values())),
        )
        try:
            self.store.write(recording)
        except OSError as error:
            self.run.warn(
                f"This answer could not be recorded ({error.strerror}), so the model will be "
                "asked again next time. Check `defaults.recordings` in config.yml."
            )

    def _gave_up(self) -> bool:
        """An agent returns what it has when its model or its last query fails."""
        return bool(self.run.steps and self.run.steps[-1].error)


def _pruned(replies: list[RecordedReply]) -> list[RecordedReply]:
    """The newest replies, and the newest calls, so that each day's prose never ousts the SQL."""
    lasting = [reply for reply in replies if reply.calls and reply.day is None]
    kept = [*lasting[-MAX_REPLIES_KEPT:], *replies[-MAX_REPLIES_KEPT:]]
    return [reply for reply in replies if any(reply is other for other in kept)]


def _queries(reply: Reply) -> str:
    return "\n".join(filter(None, map(sql_of, reply.calls)))


def _spelled(path: Path) -> str:
    """A path as it stands inside JSON text."""
    return json.dumps(str(path), ensure_ascii=False)[1:-1]


def _pattern(folder: Path) -> re.Pattern[str]:
    """Finds the folder's path in JSON text, but not inside a longer name or an address."""
    path = re.escape(_spelled(folder)) if folder.name else "(?!)"
    return re.compile(rf"(?:(?<![\w./])|(?<=\\n)){path}(?![\w-])")
