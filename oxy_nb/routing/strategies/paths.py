"""The files and tables that a question names, against each route's `paths`."""

from __future__ import annotations

import re
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache

from oxy_nb.errors import ProjectError
from oxy_nb.results import Candidate, Part
from oxy_nb.routing import chooser
from oxy_nb.routing.inquiry import Inquiry, Proposal

_NAME = re.compile(r"[\w./\\-]+")
_QUOTED = re.compile(r"""(?<!\w)(["'`])([^"'`\n]+)\1""")
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_SPLIT = """\
The user's question names files or tables that have different owners:

{owners}

If each owner can answer a share alone, split the question into questions that stand alone, one \
for each owner. Otherwise give the whole question to its main owner. Reply with JSON only:
{{"parts": [{{"route": "OWNER", "question": "QUESTION"}}]}}"""


def propose(inquiry: Inquiry) -> Proposal:
    if not inquiry.catalog.rules.globs:
        return Proposal("No route has `paths`.")
    # For each owner, the names that it owns and the glob that says so.
    owned: dict[str, dict[str, str]] = defaultdict(dict)
    for name in _names(inquiry):
        for glob in _most_specific(name, inquiry):
            for route in inquiry.catalog.rules.globs[glob]:
                owned[route][name] = glob
    if not owned:
        return Proposal("The question names no file or table that a route owns.")
    total = sum(map(len, owned.values()))
    candidates = [Candidate(r, len(names) / total, ", ".join(names)) for r, names in owned.items()]
    candidates.sort(key=lambda candidate: -candidate.score)
    globs = list(dict.fromkeys(glob for names in owned.values() for glob in names.values()))
    if len(owned) == 1:
        owner = candidates[0]
        return Proposal(f"{owner.route} owns {owner.matched}.", owner.route, 1.0, candidates, globs)
    several = f"What the question names has several owners: {', '.join(owned)}."
    try:
        parts = _split(inquiry, candidates)
    except chooser.NotAsked as why:
        return Proposal(f"{several} {why}", candidates=candidates)
    main = parts[0].route
    candidates.sort(key=lambda candidate: candidate.route != main)
    if len(parts) == 1:
        return Proposal(f"{several} The model picked {main}.", main, 1.0, candidates, globs)
    return Proposal(f"{several} The model split it.", main, 1.0, candidates, globs, parts)


def _names(inquiry: Inquiry) -> list[str]:
    rest = inquiry.question
    # A name with spaces comes in quotes, and its words are then no names of their own.
    names = [quoted for _, quoted in _QUOTED.findall(rest) if _most_specific(quoted, inquiry)]
    for quoted in names:
        rest = rest.replace(quoted, " ")
    names += _NAME.findall(rest)
    names = [name.replace("\\", "/").removeprefix("./").rstrip(".") for name in names]
    return list(dict.fromkeys(filter(None, names)))


def _most_specific(name: str, inquiry: Inquiry) -> list[str]:
    """Of the globs that cover a name, those that spell out the most of it."""
    globs = [glob for glob in inquiry.catalog.rules.globs if _covers(glob, name, inquiry)]
    lengths = [len(re.sub(r"[*?]", "", glob)) for glob in globs]
    return [glob for glob, length in zip(globs, lengths, strict=True) if length == max(lengths)]


def _covers(glob: str, name: str, inquiry: Inquiry) -> bool:
    pattern = _compiled(glob)
    if pattern.fullmatch(name) or ("/" in name and pattern.fullmatch(f"{name}/")):
        return True
    # People name a file without its folder.
    if "/" in glob and re.fullmatch(r".+\.[^\W\d]\w+", name):
        with suppress(ProjectError):
            files = inquiry.resources.files.glob(glob)
            return any(file.casefold().endswith(f"/{name.casefold()}") for file in files)
    return False


@lru_cache(maxsize=4096)
def _compiled(glob: str) -> re.Pattern[str]:
    glob = glob.replace("\\", "/").removeprefix("./")
    pieces = re.split(r"(\*\*/|\*\*|[*?])", f"{glob}**" if glob.endswith("/") else glob)
    return re.compile("".join(_WILDCARDS.get(p) or re.escape(p) for p in pieces), re.IGNORECASE)


def _split(inquiry: Inquiry, owners: list[Candidate]) -> list[Part]:
    if "semantic" in inquiry.router.strategies and inquiry.verified:
        raise chooser.NotAsked("A verified query answers all of it.")
    routes = inquiry.catalog.routes
    # A SQL file or a workflow would run on the model's wording, which no person has seen.
    agents = {owner.route: owner.matched for owner in owners if not routes[owner.route].guarded}
    if len(agents) < 2:
        raise chooser.NotAsked("A question is split only between agents.")
    lines = [f"- {r} owns {names}. {chooser.purpose(routes[r])}" for r, names in agents.items()]
    reply = chooser.consult(inquiry, _SPLIT.format(owners="\n".join(lines)), inquiry.question)
    found = chooser.json_in(reply) or {"route": reply}
    items = found.get("parts", [found]) if isinstance(found, dict) else found
    questions: dict[str, list[str]] = defaultdict(list)
    for item in items if isinstance(items, list) and items else [None]:
        part = item if isinstance(item, dict) else {}
        if not (route := chooser.option_named(part.get("route", ""), agents)):
            # To go on with the other parts would silently drop a share of the question.
            raise chooser.NotAsked("The model's reply did not name the owners.")
        questions[route].append(str(part.get("question") or inquiry.question))
    return [Part(" ".join(texts), route) for route, texts in questions.items()]
