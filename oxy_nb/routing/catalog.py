"""A router's routes as they are on disk. A faulty one is reported, and blocks no other."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from dataclasses import replace
from functools import cached_property

from oxy_nb.config.dimensions import DIMENSIONS_FILE
from oxy_nb.config.embedding import EmbeddingConfig
from oxy_nb.config.files import ProjectFiles
from oxy_nb.config.root import CONFIG_FILE
from oxy_nb.config.routers import RouteConfig, RouterFile
from oxy_nb.config.section import did_you_mean
from oxy_nb.errors import ProjectError, Unsupported, located
from oxy_nb.routing import teaching
from oxy_nb.routing.guard.near_miss import embedding_texts
from oxy_nb.routing.routes import Route, is_reference, read_route
from oxy_nb.routing.rules import Rules
from oxy_nb.routing.watch import Watch
from oxy_nb.search.matcher import Entry

MAX_PROBLEMS_SHOWN = 20


class Catalog:
    def __init__(self, files: ProjectFiles, path: str) -> None:
        self._files = files
        self._problems: list[str] = []
        self.watch = Watch(files)
        for watched in CONFIG_FILE, DIMENSIONS_FILE, path, teaching.examples_file(path):
            self.watch.file(watched)
        router = files.agent(path)
        if not isinstance(router, RouterFile):
            raise ProjectError("This is not a router, so it has no routes to choose from.", path)
        if router.anonymize:
            message = "oxy-nb has no `anonymize`. Set `defaults.share_with_model: schema` instead."
            raise router.error(message, "anonymize", Unsupported)
        self.path, self.router = path, router
        self._problems += router.warnings
        # Every route that can be reached, with those that only `intents` or the fallback name.
        self.routes: dict[str, Route] = {}
        # The paths that `routes` lists, in its order.
        self.listed = list(dict.fromkeys(p for entry in router.routes for p in self._list(entry)))
        self.intents = {name: self._intent(name) for name in router.intents}
        self.fallback = self._fallback()
        self.taught = self._taught()
        self.rules = Rules(self.routes.values())
        self._check_routes()

    @cached_property
    def problems(self) -> list[str]:
        problems = list(dict.fromkeys(self._problems))
        if (rest := len(problems) - MAX_PROBLEMS_SHOWN) > 0:
            problems[MAX_PROBLEMS_SHOWN:] = [f"{self.path}: There are {rest} more problems."]
        return problems

    @cached_property
    def agents(self) -> list[str]:
        return [path for path in self.listed if self.routes[path].is_agent]

    @cached_property
    def has_guarded(self) -> bool:
        return any(route.guarded for route in self.routes.values())

    @cached_property
    def entries(self) -> list[Entry]:
        """What the `semantic` strategy matches on."""
        listed = set(self.listed)
        return [
            _entry(route)
            for route in self.routes.values()
            if route.taught or (route.texts and route.path in listed)
        ]

    @property
    def collection(self) -> str:
        return "-".join(filter(None, [self.router.name, self.router.table, "routing"]))

    @cached_property
    def embedding(self) -> EmbeddingConfig:
        """As in Oxy, a hosted embedding model uses the endpoint and key of the router's model."""
        router = self.router
        if router.uses_api and not (router.api_url or router.key_var or router.api_key):
            for model in self._files.config.models:
                if model.name == router.model and model.vendor in ("openai", "ollama"):
                    access = model.model_dump(include={"api_url", "key_var", "api_key"})
                    return router.model_copy(update=access)
        return router

    def _list(self, entry: RouteConfig) -> list[str]:
        paths = self._expand(entry.src)
        # A folder with a .gitkeep is empty on purpose, until queries are saved in it.
        if paths is None and not self._files.stamp(f"./{posixpath.dirname(entry.src)}/.gitkeep"):
            message = f"The route `{entry.src}` matches no file. Paths start at the project's root."
            self._problems.append(entry.located(message) if entry.line() else self._at(message))
        paths = [path for path in paths or () if self._add(path)]
        patterns = tuple(pattern for pattern in entry.patterns if self._compiles(pattern, entry))
        if entry.role or entry.keywords or patterns or entry.paths:
            for path in paths:
                route = self.routes[path]
                self.routes[path] = replace(
                    route,
                    role=entry.role or route.role,
                    keywords=(*route.keywords, *entry.keywords),
                    patterns=(*route.patterns, *patterns),
                    paths=(*route.paths, *entry.paths),
                )
        return paths

    def _expand(self, src: str) -> list[str] | None:
        """The routes that a glob names, or `None` if it matches nothing."""
        if is_reference(src):
            return [src]
        try:
            paths = self.watch.glob(src)
        except ProjectError as error:
            self._problems.append(str(error))
            return []
        routes = [p for p in paths if p != self.path and not p.endswith(teaching.SUFFIX)]
        return routes or None

    def _add(self, path: str) -> bool:
        if path not in self.routes:
            try:
                self.routes[path], warnings = read_route(self._files, path, self.watch.file)
            except ProjectError as error:
                self._problems.append(f"{error} This route is left out.")
                return False
            self._problems += warnings
        return True

    def _compiles(self, pattern: str, entry: RouteConfig) -> bool:
        try:
            re.compile(pattern)
        except (re.error, OverflowError) as error:
            message = f"The pattern `{pattern}` is left out: it is no regular expression ({error})."
            self._problems.append(entry.located(message, "patterns"))
            return False
        return True

    def _intent(self, name: str) -> list[str]:
        paths: list[str] = []
        for src in self.router.intents[name]:
            found = self._expand(src) or [r.path for r in self.routes.values() if r.name == src]
            if not found:
                message = f"The intent `{name}` names `{src}`, which is no file and no route."
                self._problems.append(self._at(message, "intents"))
            paths += filter(self._add, found)
        return paths

    def _fallback(self) -> str | None:
        if (src := self.router.route_fallback) is None:
            return None
        paths = self.agents[:1] if src == "first" else self._expand(src) or []
        if len(paths) == 1 and not paths[0].lower().endswith(".sql"):
            return paths[0] if self._add(paths[0]) else None
        message = (
            f"`route_fallback: {src}` is ignored. It must be the path of one other agent or "
            f"workflow, or `first` if a route is an agent.{did_you_mean(src, self.agents)}"
        )
        self._problems.append(self._at(message, "route_fallback"))
        return None

    def _taught(self) -> dict[str, str]:
        """The route of each taught question, by its key."""
        try:
            file = teaching.read(self._files, self.path)
        except ProjectError as error:
            self._problems.append(f"{error} Until it is mended, what was taught is not used.")
            return {}
        self._problems += file.warnings
        latest = {teaching.key(example.question): example for example in file.examples}
        taught, questions = {}, defaultdict(list)
        for key, example in latest.items():
            if (path := example.path) in self.routes:
                taught[key] = path
                questions[path].append(example.question)
            else:
                message = f"`{path}` is not a route of this router, so this example is ignored."
                self._problems.append(example.located(message))
        for path, texts in questions.items():
            self.routes[path] = replace(self.routes[path], taught=tuple(texts))
        return taught

    def _check_routes(self) -> None:
        databases = {database.name for database in self._files.config.databases}
        reached = {self.fallback, *(path for paths in self.intents.values() for path in paths)}
        if "round_robin" in self.router.strategies:
            reached.update(self.agents)
        for path in self.listed:
            route = self.routes[path]
            rules = route.role or route.keywords or route.patterns or route.paths
            if not (route.texts or route.taught or rules or path in reached):
                what = "`oxy: embed:` header" if route.kind == "query" else "`description`"
                message = f"This route has nothing to match on. Give it a {what}."
                self._problems.append(located(message, path))
            if route.database and route.database not in databases:
                hint = did_you_mean(route.database, databases)
                message = f"There is no database `{route.database}`, so this cannot run.{hint}"
                self._problems.append(located(message, path))

    def _at(self, message: str, key: str = "routes") -> str:
        return self.router.located(message, key)


def _entry(route: Route) -> Entry:
    def filled(texts: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(
            form for text in texts for form in embedding_texts(text.strip(), route.variables)
        )

    description = filled((route.description,) if route.description else ())
    examples = (*filled(route.examples), *route.taught)
    return Entry(route.path, description, route.name, filled(route.exclusions), examples)
