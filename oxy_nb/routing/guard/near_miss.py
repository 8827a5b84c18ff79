"""Does a route's own text account for a question, and the question for the text?"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, islice, pairwise, product
from typing import Any

from oxy_nb.config.defaults import Defaults
from oxy_nb.config.variables import Variable
from oxy_nb.routing.guard import english, slots, tokens
from oxy_nb.routing.guard.comparison import Difference, compare, wording
from oxy_nb.routing.guard.slots import Slot
from oxy_nb.routing.guard.tokens import PLACEHOLDER, Tokens
from oxy_nb.routing.guard.values import Mention, StoredValues

# More ways to hand out a question's values than this are not tried, and the route does not pass.
MAX_ASSIGNMENTS = 200
MAX_EMBEDDED_CHOICES = 8
_EVERYTHING = {"all", "every", "any", "overall", "ever", "across", "altogether"}

Assignment = dict[Slot, Mention]


@dataclass(frozen=True)
class Fit:
    """How a question fits a route, by way of the nearest of its examples."""

    passed: bool
    example: str = ""
    # The values that the question gives. Defaults are not among them.
    variables: dict[str, Any] = field(default_factory=dict)
    # Words that one of the two texts has and the other lacks, or uses in another way.
    unmatched: list[str] = field(default_factory=list)
    # Variables without a value, or with an ambiguous one.
    missing: list[str] = field(default_factory=list)
    reason: str = ""


def check(
    question: str,
    examples: Sequence[str],
    variables: Mapping[str, Variable],
    stored_values: StoredValues,
    defaults: Defaults,
    *,
    sql: str | None = None,
    exclusions: Sequence[str] = (),
) -> Fit:
    """Whether a route may run for this question unconfirmed, and with which values.

    `sql` is the route's template. `exclusions` are questions that it must not answer.
    """
    if not examples:
        required = [name for name, variable in variables.items() if variable.required]
        return Fit(False, missing=required, reason="The route has no example or description.")
    trial = _Trial(question, examples, variables, stored_values, defaults, sql)
    # An example in the very words of the question says best what its values are for.
    fits = sorted(map(trial.fit, examples), key=lambda found: (*_distance(found[0]), not found[1]))
    best, verbatim = fits[0]
    if best.passed and not verbatim:
        best = _agreed([fit for fit, _ in fits if fit.passed])
    for exclusion in exclusions if best.passed else ():
        excluded, in_its_words = trial.fit(exclusion, excluding=True)
        if in_its_words or not (excluded.unmatched or (verbatim and not best.variables)):
            return replace(best, passed=False, reason=f'The route excludes "{exclusion}".')
    return best


def _distance(fit: Fit) -> tuple[int, ...]:
    return not fit.passed, len(fit.unmatched), len(fit.missing), -len(fit.variables)


def _agreed(fits: list[Fit]) -> Fit:
    """The first of several that pass, unless they read the question's values differently."""
    best = fits[0]
    rivals = [fit.variables for fit in fits if len(fit.variables) == len(best.variables)]
    names = dict.fromkeys(name for values in rivals for name in values)
    if disputed := [n for n in names if any(v.get(n) != best.variables.get(n) for v in rivals)]:
        values = {name: value for name, value in best.variables.items() if name not in disputed}
        return _fit(best.example, values, Difference(), disputed)
    return best


def _fit(example: str, values: dict[str, Any], difference: Difference, missing: list[str]) -> Fit:
    def quoted(words: Sequence[str]) -> str:
        return ", ".join(f'"{word}"' for word in list(dict.fromkeys(filter(None, words)))[:8])

    problems = [
        sentence.format(quoted(words))
        for sentence, words in (
            ("The route does not account for {}.", difference.extra),
            ("The question does not say {}.", difference.lacking),
            ("The question uses {} in another way.", difference.misplaced),
            ("The question gives no single, valid value for {}.", missing),
        )
        if words
    ]
    reason = " ".join(problems) or f'The question says the same as "{example}".'
    return Fit(not problems, example, values, difference.words, missing, reason)


class _Trial:
    """One question against the examples of one route."""

    def __init__(
        self,
        question: str,
        examples: Sequence[str],
        variables: Mapping[str, Variable],
        stored_values: StoredValues,
        defaults: Defaults,
        sql: str | None,
    ) -> None:
        self.question, self.examples, self.variables = question, examples, variables
        self.stored_values, self.defaults, self.sql = stored_values, defaults, sql
        self.tokens = tokens.tokenize(question)
        self._mentions: dict[tuple[str, tuple[str, ...]], list[Mention]] = {}

    def mentions(self, text: str, slot: Slot) -> list[Mention]:
        if (key := (text, slot.names)) not in self._mentions:
            self._mentions[key] = slot.mentions(text, self.stored_values, self.defaults)
        return self._mentions[key]

    def fit(self, example: str, *, excluding: bool = False) -> tuple[Fit, bool]:
        """The best fit to one example, and whether the question has its very words."""
        route = slots.slots_for(example, self.variables, self.sql)
        known = slots.place(example, route)
        if excluding:
            # The values that an exclusion names are the ones that it excludes.
            route = [slot for slot in route if slots.is_placed(slot, known)]
        known = slots.place_named_values(example, known, route, self.mentions)
        fits: list[Fit] = []
        for assignment in self._assignments(route, known):
            if fits and fits[0].passed and len(self._values(assignment)) < len(fits[0].variables):
                break
            fit, verbatim = self._try(example, known, route, assignment)
            if verbatim and fit.passed:
                return fit, True
            fits = sorted([*fits, fit], key=_distance)
        return (_agreed([fit for fit in fits if fit.passed]) if fits[0].passed else fits[0]), False

    def _assignments(self, route: list[Slot], known: Tokens) -> Iterator[Assignment]:
        """Each way to give the question's values to the variables, the fullest first."""
        choices = [[*self._candidates(slot, known), None] for slot in route]
        ways = list(islice(product(*choices), MAX_ASSIGNMENTS + 1))
        if len(ways) > MAX_ASSIGNMENTS:
            ways = [(None,) * len(route)]
        for way in sorted(ways, key=lambda way: way.count(None)):
            given = {slot: mention for slot, mention in zip(route, way, strict=True) if mention}
            clash = any(a.overlaps(b) for a, b in combinations(given.values(), 2))
            # To leave out a value that nothing else could account for never fits better.
            spare = [
                mention
                for slot, choice in zip(route, choices, strict=True)
                for mention in choice
                if mention and slot not in given and not any(map(mention.overlaps, given.values()))
            ]
            if not clash and (len(ways) == 1 or not any(self._stands_out(m, known) for m in spare)):
                yield given

    def _stands_out(self, mention: Mention, known: Tokens) -> bool:
        keys = {token.key for token in self.tokens if mention.start <= token.start < mention.end}
        plain = keys & english.FUNCTION_WORDS or keys & {token.key for token in known}
        return mention.value is not None and not plain

    def _candidates(self, slot: Slot, known: Tokens) -> list[Mention]:
        found = self.mentions(self.question, slot)
        if slots.is_placed(slot, known):
            return found
        elsewhere = (slots.place(example, [slot]) for example in self.examples if "{{" in example)
        if not slot.may_go_unsaid or not all(map(slot.is_plain_in, elsewhere)):
            return []
        return [m for m in found if not slot.is_number or slot.names_it(self.tokens, m)]

    def _values(self, assignment: Assignment) -> dict[str, Any]:
        return {
            name: value
            for slot, mention in assignment.items()
            if mention.value is not None
            for name, value in slot.values(mention.value).items()
        }

    def _try(
        self, example: str, known: Tokens, route: list[Slot], assignment: Assignment
    ) -> tuple[Fit, bool]:
        asked = self.tokens
        for slot, mention in assignment.items():
            stand_in = slot.tokens(mention, self.question)
            asked = tokens.replace(asked, mention.start, mention.end, *stand_in)
        verbatim = wording(asked) == wording(known)
        missing: list[str] = []
        for slot in route:
            if slot in assignment:
                if assignment[slot].value is None:
                    missing += slot.names
                if not slots.is_placed(slot, known) and slot.is_plain_in(asked):
                    asked = slots.without_labelled(slot, asked, known)
            else:
                if not self._may_default(slot, known, assignment):
                    missing += slot.names
                known = slots.without(slot, known)
        difference = compare(asked, known, self.sql)
        values = self._values(assignment)
        for slot in route if difference else ():
            if self._is_doubtful(slot, assignment.get(slot), known, difference):
                missing += [name for name in slot.names if name not in missing]
        values = {name: value for name, value in values.items() if name not in missing}
        return _fit(example, values, difference, missing), verbatim

    def _is_doubtful(
        self, slot: Slot, given: Mention | None, known: Tokens, difference: Difference
    ) -> bool:
        """In a near miss, which a model may yet confirm, whether a value would be a guess."""
        if not slot.is_number:
            rivals = slots.outermost(self.mentions(self.question, slot))
            # "In Atlantis" may be a value that we do not know, and then the default is wrong.
            unknown = any(
                before.key in ("in", "for", "of", "on") and token.text in difference.extra
                for before, token in pairwise(t for t in self.tokens if t.key != "the")
            )
            return len({str(rival.value) for rival in rivals}) > 1 or (unknown and given is None)
        if given is None or slot.names_it(self.tokens, given):
            return False
        asked = tokens.replace(
            self.tokens, given.start, given.end, *slot.tokens(given, self.question)
        )
        return slots.neighbours(slot, asked).isdisjoint(slots.neighbours(slot, known))

    def _may_default(self, slot: Slot, known: Tokens, assignment: Assignment) -> bool:
        """Whether it has a default, and the question says nothing against that."""
        if any(self.variables[name].required for name in slot.names):
            return False
        default = self.variables[slot.name].default
        widened = {token.key for token in self.tokens} - {token.key for token in known}
        if widened & _EVERYTHING and str(default).lower() not in ("all", "none"):
            return False
        if slots.is_placed(slot, known) or slot.is_unused:
            return True
        return all(
            mention.value == default
            or slots.is_fixed_in_sql(slot, mention)
            or (
                slot.is_number
                and not slot.names_it(self.tokens, mention)
                and not self._stands_out(mention, known)
            )
            or any(map(mention.overlaps, assignment.values()))
            for mention in self.mentions(self.question, slot)
        )


def embedding_texts(example: str, variables: Mapping[str, Variable]) -> list[str]:
    """An example as people would ask it, with likely values in place of its placeholders."""
    names = PLACEHOLDER.findall(example)
    choices = {name: _samples(name, variables.get(name)) for name in names}
    count = min(max(map(len, choices.values()), default=1), MAX_EMBEDDED_CHOICES)

    def filled(turn: int) -> str:
        return PLACEHOLDER.sub(lambda m: choices[m[1]][turn % len(choices[m[1]])], example)

    return list(dict.fromkeys(map(filled, range(count))))


def _samples(name: str, variable: Variable | None) -> list[str]:
    if variable and variable.enum:
        return [str(choice) for choice in variable.enum]
    if variable and "period" in variable.types:
        return ["March 2024", "last quarter"]
    if variable and "date" in variable.types:
        return ["5 March 2024"]
    if variable and variable.default is not None:
        return [str(variable.default)]
    if variable and {"integer", "number"}.intersection(variable.types):
        return ["2024" if "year" in name.lower() else "5"]
    return [re.sub(r"[_\W]+", " ", name)]
