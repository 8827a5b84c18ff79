"""Everything that a recorded reply depends on, taken from a request."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Callable, Iterator
from datetime import date
from functools import cached_property

from oxy_nb.config.models import ModelConfig
from oxy_nb.llm.messages import Message, Reply, Request, ToolResult, UserMessage
from oxy_nb.llm.replay import dates
from oxy_nb.llm.replay.literals import Literal, literals_in_sql, literals_of, mentioned, sql_of

_FENCED_SQL = re.compile(r"```sql\b(.*?)```", re.DOTALL)


class Situation:
    """`portable` takes out of a text whatever differs between two clones of a project."""

    def __init__(
        self,
        request: Request,
        model: ModelConfig,
        caller: tuple[str, int],
        today: date,
        portable: Callable[[str], str],
    ) -> None:
        self.today = today
        self._request = request
        self._portable = portable
        self._conversation = (*request.history, *request.messages)
        asked = (m.text for m in request.messages if isinstance(m, UserMessage))
        self._question = request.question or next(asked, "")
        self._earlier = [m.text for m in request.history if isinstance(m, UserMessage)]
        questions = [*self._earlier, self._question]
        # The same for every model and prompt, so that their SQL can be compared.
        self.topic = self._hash(request.purpose, caller, [self._dated(q) for q in questions])
        identity = request.instructions if request.identity is None else request.identity
        basis = self._hash(
            [model.name, model.vendor, model.model_ref, model.azure_deployment_id],
            [request.effort, request.max_tokens],
            dates.without_clock(identity, today, keep_date=not request.tools),
            [[tool.name, tool.description, dict(tool.parameters)] for tool in request.tools],
        )
        self.key = f"{self.topic}-{basis}"

    @cached_property
    def trail(self) -> str:
        """The calls of this turn so far, and which of them failed."""
        return self._hash([_shape(message) for message in self._request.messages])

    @cached_property
    def evidence(self) -> str:
        """All that prose can rest on."""
        request = self._request
        seen = [request.digest, *map(self._digest, self._sources)]
        if request.tools and not self._has_results:
            # With no query behind it, an answer can only come from values in the instructions.
            seen.append(dates.without_clock(request.instructions, self.today, keep_date=False))
        return self._hash(seen)

    @cached_property
    def digests(self) -> set[str]:
        return set(map(self._digest, self._sources))

    def rests_on(self, reply: Reply) -> list[str]:
        """The digests of the results and earlier answers that the reply took a literal from."""
        literals = literals_of(reply.calls)
        return sorted({self._digest(source) for source, _ in self._origins(literals)})

    def follows_the_day(self, reply: Reply) -> bool:
        given = " ".join([*self._earlier, self._question])
        if not reply.calls:
            return not self._has_results and bool(self._request.tools) and self._names_today(reply)
        queries = filter(None, map(sql_of, reply.calls))
        if any(dates.follows_the_calendar(sql, self._question) for sql in queries):
            return True
        literals = literals_of(reply.calls)
        taken = {literal for _, found in self._origins(literals) for literal in found}
        return dates.follows_the_day(literals - taken, given, self._question, self.today)

    def follows_the_hour(self, reply: Reply) -> bool:
        return dates.follows_the_hour(literals_of(reply.calls), self._question, self.today)

    @property
    def _has_results(self) -> bool:
        return any(isinstance(message, ToolResult) for message in self._request.messages)

    @cached_property
    def _sources(self) -> list[Message]:
        """The messages that can hold data."""
        earlier = [m for m in self._request.history if not isinstance(m, UserMessage)]
        return [*earlier, *(m for m in self._request.messages if isinstance(m, ToolResult))]

    def _origins(self, literals: set[Literal]) -> Iterator[tuple[Message, set[Literal]]]:
        """Each source that gave the model some of these literals, with those that it gave."""
        if not literals:
            return
        # What was written before a source was seen cannot have come from it.
        known: set[Literal] = set()
        for message in self._conversation:
            text = message.text
            if isinstance(message, Reply):
                known |= literals_of(message.calls)
                known |= literals_in_sql(" ".join(_FENCED_SQL.findall(text)))
                text = _FENCED_SQL.sub("", text)
            if not any(message is source for source in self._sources):
                continue
            found = mentioned(literals, text)
            # Keeping only some of the values that a result compared is a choice that it guided.
            dropped = mentioned({k for k in known - literals if isinstance(k, str)}, text)
            fresh = found - known - mentioned(found, self._question)
            if taken := fresh | (found & known if dropped else set()):
                yield message, taken

    def _names_today(self, reply: Reply) -> bool:
        return any(f"{self.today:{part}}" in reply.text for part in ("%Y", "%B", "%A"))

    def _digest(self, message: Message) -> str:
        if isinstance(message, ToolResult):
            return self._hash(_shape(Reply(calls=(message.call,))), message.digest or message.text)
        return self._hash(message.text, _shape(message))

    def _dated(self, text: str) -> str:
        return dates.without_clock(text, self.today, keep_date=True)

    def _hash(self, *parts: object) -> str:
        text = self._portable(json.dumps(parts, sort_keys=True, ensure_ascii=False, default=str))
        return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:20]


def _shape(message: Message) -> object:
    """A message, less all that the data could change."""
    match message:
        case Reply():
            return [
                [
                    call.name,
                    call.arguments if isinstance(call.arguments, str) else dict(call.arguments),
                ]
                for call in message.calls
            ]
        case ToolResult():
            return "failed" if message.failed else "result"
        case UserMessage():
            return "user"
