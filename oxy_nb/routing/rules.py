"""The `keywords`, `role`, `patterns` and `paths` of a router's routes, ready to be matched."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from oxy_nb.routing.routes import Route

# A role may be written as a phrase, and these words of it say nothing.
_FILLER = {"a", "all", "an", "and", "for", "in", "of", "on", "or", "the", "to", "with"}
# Chinese, Japanese and Thai put no spaces between words.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]+|[^\w\s-]")


def spaced(text: str) -> str:
    """Text in a form in which `a in b` means that b holds a's words, whole and in order."""
    return f" {' '.join(_WORD.findall(unicodedata.normalize('NFKC', text).casefold()))} "


class Rules:
    """Each maps a rule to the routes that have it."""

    def __init__(self, routes: Iterable[Route]) -> None:
        self.words: dict[str, dict[str, str]] = defaultdict(dict)
        self.patterns: dict[str, list[str]] = defaultdict(list)
        self.globs: dict[str, list[str]] = defaultdict(list)
        for route in routes:
            role = [w for w in re.findall(r"[^\W_]+", route.role or "") if w.lower() not in _FILLER]
            for keyword in (*role, *route.keywords):
                if spaced(keyword).strip():
                    self.words[spaced(keyword)][route.path] = keyword
            for pattern in dict.fromkeys(filter(None, route.patterns)):
                self.patterns[pattern].append(route.path)
            for glob in dict.fromkeys(route.paths):
                self.globs[glob].append(route.path)
