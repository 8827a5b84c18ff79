"""A task's `cache`: one JSON file, or for an agent's query a `.sql` file that may be edited."""

from __future__ import annotations

import base64
import hashlib
import io
import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from oxy_nb.config.section import Section
from oxy_nb.plain import plain
from oxy_nb.results import Answer
from oxy_nb.workflow.scope import Outcome, Scope
from oxy_nb.workflow.targets import write_target
from oxy_nb.workflow.values import AgentText

FORMAT_KEY, FORMAT_VERSION = "oxy_nb_cache", 1
_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))


class Cache(Section):
    enabled: bool = False
    path: str | None = None

    def file(self, scope: Scope, question: Callable[[Scope], str] | None) -> CacheFile | None:
        """`question` renders the prompt, if the task is an agent's."""
        if not self.enabled or not scope.run.recording:
            return None
        if self.path is None:
            raise self.error("An enabled `cache` needs a `path`.")
        path = scope.path(self.template("path", self.path))
        if question and path.endswith(".sql"):
            return SQLFile(path, scope, question(scope))
        return CacheFile(path, scope)


@dataclass(frozen=True)
class CacheFile:
    path: str
    scope: Scope

    def age(self) -> str:
        seconds = time.time() - self.scope.resources.files.path(self.path).stat().st_mtime
        unit, size = next((unit for unit in _UNITS if seconds >= unit[1]), _UNITS[-1])
        count = max(0, int(seconds // size))
        return f"{count} {unit}{'' if count == 1 else 's'}"

    def load(self) -> Outcome | None:
        stored = self._stored(self.path)
        # What was made for Spain is no answer about France, whatever the path is called.
        if stored is None or stored.get("inputs") != dict(self.scope.inputs):
            return None
        try:
            answer = Answer(**{key: _decode(part) for key, part in stored["answer"].items()})
            return Outcome(_decode(stored["value"]), answer, bool(stored["from_data"]))
        except (AttributeError, KeyError, OSError, TypeError, ValueError):
            self.scope.run.warn(f"The cache {self.path} is damaged, so the task ran again.")
            return None

    def save(self, outcome: Outcome) -> None:
        if self._exists(self.path) and self._stored(self.path) is None:
            self._leave("is not a cache that oxy-nb can read")
            return
        fields = "text", "df", "sql", "database"
        self._store(
            self.path,
            inputs=dict(self.scope.inputs),
            value=_encode(outcome.value),
            answer={key: _encode(getattr(outcome.answer, key)) for key in fields},
            from_data=outcome.from_data,
        )

    def _exists(self, path: str) -> bool:
        return self.scope.resources.files.path(path).is_file()

    def _leave(self, reason: str) -> None:
        self.scope.run.warn(f"{self.path} {reason}, so it is left as it is. Delete it to renew it.")

    def _stored(self, path: str) -> dict[str, Any] | None:
        try:
            stored = json.loads(self.scope.resources.files.path(path).read_bytes())
        except (OSError, ValueError):
            return None
        ours = isinstance(stored, dict) and stored.get(FORMAT_KEY) == FORMAT_VERSION
        return stored if ours else None

    def _store(self, path: str, **content: Any) -> None:
        text = json.dumps({FORMAT_KEY: FORMAT_VERSION, **content})
        write_target(self.scope.resources.files, path, text)


@dataclass(frozen=True)
class SQLFile(CacheFile):
    """A sidecar holds the hash of what we wrote, so that a person's edit is never overwritten."""

    question: str

    @property
    def _sidecar(self) -> str:
        return f"{self.path}.oxy_nb.json"

    @property
    def _purpose(self) -> dict[str, Any]:
        return {"inputs": dict(self.scope.inputs), "question": _hash(self.question)}

    def load(self) -> Outcome | None:
        if not self._exists(self.path):
            return None
        sql = self.scope.resources.files.read(self.path).strip()
        stored = self._stored(self._sidecar) or {}
        # Only variables that change the question call for another query.
        if all(stored.get(key, now) != now for key, now in self._purpose.items()):
            return None
        text, score = AgentText(sql, sql), stored.get("score")
        return Outcome(text if score is None else {"value": text, "score": score}, Answer(sql=sql))

    def save(self, outcome: Outcome) -> None:
        files, sidecar = self.scope.resources.files, self._sidecar
        agreed = outcome.value if isinstance(outcome.value, dict) else {"value": outcome.value}
        if not (sql := agreed["value"].sql):
            self.scope.run.warn(f"`{self.scope.task}` wrote no SQL to keep in {self.path}.")
        elif self._exists(self.path) and (self._stored(sidecar) or {}).get("hash") != _hash(
            files.read(self.path)
        ):
            self._leave("has been edited")
        else:
            write_target(files, self.path, sql + "\n")
            self._store(sidecar, hash=_hash(sql), score=agreed.get("score"), **self._purpose)


def _hash(sql: str) -> str:
    return hashlib.sha256(sql.strip().encode()).hexdigest()


def _encode(value: Any) -> list[Any]:
    if isinstance(value, pd.DataFrame):
        return ["table", base64.b64encode(value.to_parquet()).decode()]
    if isinstance(value, AgentText):
        return ["agent", [str(value), value.sql]]
    if isinstance(value, dict):
        return ["map", {key: _encode(item) for key, item in value.items()}]
    if isinstance(value, list):
        return ["list", [_encode(item) for item in value]]
    return ["value", plain(value)]


def _decode(encoded: list[Any]) -> Any:
    kind, content = encoded
    match kind:
        case "table":
            return pd.read_parquet(io.BytesIO(base64.b64decode(content)))
        case "agent":
            return AgentText(*content)
        case "map":
            return {key: _decode(item) for key, item in content.items()}
        case "list":
            return [_decode(item) for item in content]
    return content
