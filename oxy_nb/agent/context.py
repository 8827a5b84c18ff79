"""`context` and `tools` in a template. Each entry is loaded when it is first used."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from oxy_nb.agent.privacy import without_samples
from oxy_nb.agent.tools.documents import DATA_SUFFIXES
from oxy_nb.config.agents import AgentFile, ContextConfig
from oxy_nb.config.files import ProjectFiles
from oxy_nb.config.kinds import kind_of
from oxy_nb.config.templates import show
from oxy_nb.config.tools import RetrievalToolConfig, ToolConfig
from oxy_nb.errors import Cancelled, OxyError, ProjectError
from oxy_nb.resources import Resources
from oxy_nb.run import Run


class Namespace(Mapping[str, Any]):
    """An entry that cannot be loaded prints as nothing, with a warning that says why."""

    def __init__(self, name: str, loaders: Mapping[str, Callable[[], Any]], run: Run) -> None:
        self._name, self._loaders, self._run = name, loaders, run
        self._loaded: dict[str, Any] = {}

    def __getitem__(self, key: str) -> Any:
        if key not in self._loaded:
            load = self._loaders[key]
            try:
                self._loaded[key] = load()
            except Cancelled:
                raise
            except OxyError as error:
                self._run.warn(f"`{self._name}.{key}` prints as nothing. {error}")
                self._loaded[key] = _Nothing()
        return self._loaded[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._loaders)

    def __len__(self) -> int:
        return len(self._loaders)

    def __str__(self) -> str:
        return show(dict(self))


class _Nothing(str):
    """Empty, and so is anything that a template takes from it."""

    def __getitem__(self, key: Any) -> _Nothing:
        return self


def contexts(file: AgentFile, files: ProjectFiles, run: Run) -> Namespace:
    loaders = {entry.name: partial(_context, entry, files, run) for entry in file.context}
    return Namespace("context", loaders, run)


def tools(file: AgentFile, question: str, resources: Resources, run: Run) -> Namespace:
    def retrieved(config: ToolConfig) -> str:
        from oxy_nb.agent.tools.retrieval import retrieve

        if not isinstance(config, RetrievalToolConfig):
            raise config.error("Only a retrieval tool can be used in a template.")
        return retrieve(config, question, file, resources, run) if question else ""

    loaders: dict[str, Callable[[], str]] = {
        "prompt": lambda: question,
        "agent_name": lambda: file.name,
    }
    return Namespace("tools", loaders | {t.name: partial(retrieved, t) for t in file.tools}, run)


def _context(entry: ContextConfig, files: ProjectFiles, run: Run) -> Any:
    if entry.type not in ("file", "semantic_model"):
        raise entry.error(
            f"A context's type is file or semantic_model, not `{entry.type}`.", "type"
        )
    paths: list[str] = []
    for pattern in entry.src:
        if not (found := files.glob(pattern)):
            run.warn(
                entry.located(f"No file matches `{pattern}` of context `{entry.name}`.", "src")
            )
        paths += [path for path in found if path not in paths]
    private = files.defaults.share_with_model == "schema"
    if entry.type == "file":
        return [_file(path, files, private, run) for path in paths]
    models = [_semantic_model(path, files, private, run) for path in paths]
    if len(models) < 2:
        return models[0] if models else _Nothing()
    return _SemanticModels(models)


def _file(path: str, files: ProjectFiles, private: bool, run: Run) -> str:
    if private and PurePosixPath(path).suffix.lower() in DATA_SUFFIXES:
        run.warn(f"{path} holds data, so `share_with_model: schema` keeps it out of the prompt.")
        return ""
    if private and kind_of(path) in ("semantic model", "view"):
        return files.load(path, without_samples)
    return files.load(path, _text)


def _text(text: str, path: str) -> str:
    if "\0" in text:
        raise ProjectError("A context must be a text file.", path)
    return text


def _semantic_model(path: str, files: ProjectFiles, private: bool, run: Run) -> dict[str, Any]:
    model = files.semantic_model(path)
    run.warn(*model.warnings)
    hidden = {key: {"__all__": {"sample"}} for key in ("entities", "dimensions")}
    fields = model.model_dump(exclude_defaults=True, exclude=hidden if private else None)
    optional = ("description", "entities", "dimensions", "measures")
    return fields | {key: "" for key in optional if key not in fields}


class _SemanticModels(list[dict[str, Any]]):
    """Several models: loop over them, or take `.measures` and the like of them all."""

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return super().__getitem__(key)
        values = [model[key] for model in self if model[key]]
        if all(isinstance(value, list) for value in values):
            return [item for value in values for item in value] or ""
        return ", ".join(dict.fromkeys(values))

    def __str__(self) -> str:
        return show(list(self))
