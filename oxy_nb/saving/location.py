"""Where a saved query goes: a new file that the router's globs cover."""

from __future__ import annotations

import os
import posixpath
import re
from fnmatch import fnmatchcase
from itertools import count

from oxy_nb.config.files import ProjectFiles
from oxy_nb.config.routers import RouterFile
from oxy_nb.errors import ProjectError
from oxy_nb.results import Answer

MAX_NAME_LENGTH = 60
_WILDCARD = re.compile(r"[*?\[]")
_RESERVED_ON_WINDOWS = re.compile(r"con|prn|aux|nul|(?:com|lpt)\d")


def router_of(files: ProjectFiles, answer: Answer) -> str:
    """The router that took the question, else the project's default or only one."""
    if answer.decision and answer.decision.router:
        return answer.decision.router
    routers = [path for path in files.discover("agent") if _is_router(files, path)]
    default = files.defaults.agent or ""
    names = {default, posixpath.normpath(default), f"{default}.agent.yml"}
    chosen = [path for path in routers if path in names or files.agent(path).name == default]
    if len(chosen or routers) == 1:
        return (chosen or routers)[0]
    if routers:
        raise ProjectError("Several routers could take this query. Ask through one, then save.")
    raise ProjectError(
        "A verified query needs a router, and there is none. `oxy-nb init` writes one."
    )


def _is_router(files: ProjectFiles, path: str) -> bool:
    try:
        return isinstance(files.agent(path), RouterFile)
    except ProjectError:
        return False


def free_path(files: ProjectFiles, router: str, name: str) -> str:
    pattern, stem = _pattern(files, router), _stem(name)
    stems = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
    paths = (pattern.replace("*", each) for each in stems)
    path = next(path for path in paths if not os.path.lexists(files.root / path))
    # Refuses a folder that is a link out of the project.
    files.path(path)
    return path


def _stem(name: str) -> str:
    words = re.findall(r"[^\W_]+", re.sub(r"(?i)\.sql$|'s\b", "", name).lower())
    stem = "_".join(words)[:MAX_NAME_LENGTH].rstrip("_") or "query"
    return f"{stem}_query" if _RESERVED_ON_WINDOWS.fullmatch(stem) else stem


def _pattern(files: ProjectFiles, router: str) -> str:
    """A path with one `*`, for the name. A glob that asks for SQL files is preferred."""
    file = files.agent(router)
    globs = [route.src for route in file.routes] if isinstance(file, RouterFile) else []
    for glob in sorted(globs, key=lambda glob: not glob.endswith(".sql")):
        folder, name = posixpath.split(posixpath.normpath(glob.replace("\\", "/")))
        folder = "/".join("saved" if p == "*" else p for p in folder.split("/") if p != "**")
        own = re.sub(r"\*+", "*", name) if name.endswith(".sql") else "*.sql"
        fits = own.count("*") == 1 and fnmatchcase(own.replace("*", "name"), name)
        if fits and not _WILDCARD.search(folder + own.replace("*", "")):
            return posixpath.join(folder, own)
    raise ProjectError(
        "None of its routes would cover a new SQL file. Add `queries/*.sql` to `routes`.", router
    )
