"""Does a route's own text account for a question, and the question for the text?"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from oxy_nb.config.defaults import Defaults
from oxy_nb.config.variables import Variable


@dataclass(frozen=True)
class Fit:
    """How a question fits a route, by way of the nearest of its examples."""

    passed: bool
    example: str = ""
    variables: dict[str, Any] = field(default_factory=dict)
    unmatched: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    reason: str = ""


def check(
    question: str,
    examples: Sequence[str],
    variables: Mapping[str, Variable],
    stored_values: Callable[[str], Sequence[Any]],
    defaults: Defaults,
    *,
    sql: str | None = None,
    exclusions: Sequence[str] = (),
) -> Fit:
    asked = re.findall(r"\w+|[<>=%]", question.casefold())
    missing = [name for name, variable in variables.items() if variable.required]
    fits = []
    for example in examples:
        words = re.findall(r"\w+|[<>=%]", example.casefold())
        passed = words == asked and not missing
        reason = "The words are the same." if passed else "The words differ."
        fits.append(Fit(passed, example, {}, sorted({*words} ^ {*asked}), missing, reason))
    return min(fits, key=lambda fit: (not fit.passed, len(fit.unmatched)), default=Fit(False))


def embedding_texts(example: str, variables: Mapping[str, Variable]) -> list[str]:
    return [re.sub(r"\{\{\s*(.*?)\s*\}\}", r"\1", example)]
