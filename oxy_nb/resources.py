"""What a project keeps open between runs, each part made when it is first needed."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from oxy_nb.config.files import ProjectFiles

if TYPE_CHECKING:
    from oxy_nb.data.databases import Databases
    from oxy_nb.llm.models import Models
    from oxy_nb.search.index import Search

T = TypeVar("T")


class Resources:
    def __init__(self, files: ProjectFiles) -> None:
        self.files = files
        self._shared: dict[object, Any] = {}

    def shared(self, make: Callable[[Resources], T]) -> T:
        """The project's one `make(self)`, for a layer that keeps something between runs."""
        if make not in self._shared:
            self._shared.setdefault(make, make(self))
        made: T = self._shared[make]
        return made

    @property
    def databases(self) -> Databases:
        return self.shared(_databases)

    @property
    def models(self) -> Models:
        return self.shared(_models)

    @property
    def search(self) -> Search:
        return self.shared(_search)

    def close(self) -> None:
        while self._shared:
            _, made = self._shared.popitem()
            if close := getattr(made, "close", None):
                close()


def _databases(resources: Resources) -> Databases:
    from oxy_nb.data.databases import Databases

    return Databases(resources.files)


def _models(resources: Resources) -> Models:
    from oxy_nb.llm.models import Models

    return Models(resources.files)


def _search(resources: Resources) -> Search:
    from oxy_nb.search.index import Search

    return Search(resources.files)
