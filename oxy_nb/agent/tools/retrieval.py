"""The `retrieval` tool: the passages of the project's files that are nearest to a query."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from oxy_nb.agent.tools.documents import Document, Passage, read_document
from oxy_nb.agent.tools.tool import Tool, ToolContext, ToolOutput, text_parameter
from oxy_nb.config.agents import AgentFile
from oxy_nb.config.files import ProjectFiles
from oxy_nb.config.storage import Stamp
from oxy_nb.config.tools import OXY_EMBED_MODEL, RetrievalToolConfig
from oxy_nb.errors import ModelError, ProjectError, ToolError
from oxy_nb.llm.messages import ToolSpec
from oxy_nb.resources import Resources
from oxy_nb.run import Run

if TYPE_CHECKING:
    from oxy_nb.search.matcher import Entry

MAX_WARNINGS = 3
DESCRIPTION = "Search the project's documents and example queries."


class Documents:
    """A project's documents, read again when they change."""

    def __init__(self, resources: Resources) -> None:
        self._files = resources.files
        self._known: dict[tuple[str, bool], tuple[Stamp | None, Document]] = {}

    def get(self, path: str, with_values: bool) -> Document:
        stamp, known = self._files.stamp(path), self._known.get((path, with_values))
        if known is None or known[0] != stamp:
            document = read_document(self._files, path, with_values)
            known = self._known[path, with_values] = stamp, document
        return known[1]


def retrieval_tool(config: RetrievalToolConfig, context: ToolContext) -> list[Tool]:
    def call(arguments: Mapping[str, Any], run: Run) -> ToolOutput:
        query = arguments["query"].strip() or context.question
        try:
            found = retrieve(config, query, context.agent, context.resources, run)
        except ModelError as error:
            run.warn(f"The tool `{config.name}` could not search: {error}")
            raise ToolError(str(error)) from None
        return ToolOutput(found or "There are no documents for this query.")

    parameters = text_parameter("query", "What to look for, in words.")
    return [Tool(ToolSpec(config.name, config.description or DESCRIPTION, parameters), call)]


def retrieve(
    config: RetrievalToolConfig, query: str, agent: AgentFile, resources: Resources, run: Run
) -> str:
    """What `search` finds, each passage behind the name of its file."""
    found = search(config, query, agent, resources, run)
    return "\n\n".join(f"[{passage.source}]\n{passage.text}" for passage in found)


def search(
    config: RetrievalToolConfig, query: str, agent: AgentFile, resources: Resources, run: Run
) -> list[Passage]:
    """The `top_k` passages, best first."""
    passages = _passages(config, resources, run)
    if not passages or not query.strip():
        return []
    collection, entries = _collection(config, agent), _entries(passages)
    matcher = resources.search.matcher(collection, entries, config.embedding, run)
    hits = matcher.rank(query, config.top_k)
    return [passages[int(hit.key)] for hit in hits if hit.excluded_by is None]


def build(config: RetrievalToolConfig, agent: AgentFile, resources: Resources, run: Run) -> int:
    """Bring the index up to date, and count its passages."""
    entries = _entries(_passages(config, resources, run))
    resources.search.build(_collection(config, agent), entries, config.embedding, run)
    return len(entries)


def check(config: RetrievalToolConfig, context: ToolContext) -> None:
    _passages(config, context.resources, context.run)
    has_stand_in = config.embedding.embed_model == OXY_EMBED_MODEL and not config.api_url
    if config.key_var and not config.api_key and not has_stand_in:
        context.resources.files.secrets.require(config.key_var, f"The tool `{config.name}`")


def _collection(config: RetrievalToolConfig, agent: AgentFile) -> str:
    return f"{agent.name}-{config.name}"


def _entries(passages: list[Passage]) -> list[Entry]:
    from oxy_nb.search.matcher import Entry

    return [Entry(str(n), p.texts, exclusions=p.exclusions) for n, p in enumerate(passages)]


def _passages(config: RetrievalToolConfig, resources: Resources, run: Run) -> list[Passage]:
    files, documents = resources.files, resources.shared(Documents)
    with_values = files.defaults.share_with_model == "rows"
    passages: list[Passage] = []
    warnings = []
    for path in _paths(config, files):
        run.cancellation.check()
        document = documents.get(path, with_values)
        passages += document.passages
        if document.warning:
            warnings.append(document.warning)
    if (rest := len(warnings) - MAX_WARNINGS) > 0:
        warnings[MAX_WARNINGS:] = [f"{rest} more files are not searched in full."]
    if not passages:
        warnings.append(f"`{config.name}` finds no text file to search.")
    run.warn(*(config.located(warning, "src") for warning in warnings))
    return passages


def _paths(config: RetrievalToolConfig, files: ProjectFiles) -> list[str]:
    paths = []
    for pattern in config.src:
        try:
            paths += files.glob(pattern) or files.glob(f"{pattern}/**/*")
        except ProjectError as error:
            raise config.error(f"`src`: {error}", "src") from None
    return list(dict.fromkeys(paths))
