"""Where a route's variables stand in one of its examples."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

from oxy_nb.config.defaults import Defaults
from oxy_nb.config.periods import Period
from oxy_nb.config.variables import Variable
from oxy_nb.routing.guard import english
from oxy_nb.routing.guard.comparison import wording
from oxy_nb.routing.guard.english import Mark
from oxy_nb.routing.guard.reading import read
from oxy_nb.routing.guard.terms import slot_key
from oxy_nb.routing.guard.tokens import PLACEHOLDER, Token, Tokens, name_words, replace, tokenize
from oxy_nb.routing.guard.values import Mention, StoredValues, mentions_of, relative_years

_DIRECTED = english.DIRECTIONS | {"min", "max", "before", "after", "not", "exclude", "excluded"}
_DIRECTED |= {"except", "skip", "ignore", "without"}
_LIMITS = {"n", "k", "top", "limit"}
_RANGE_JOINTS = {"and", "to", "through", "until", "-"}
_PERIOD = Variable(type="period")


def _is_year(value: Any) -> bool:
    return isinstance(value, int) and 1950 <= value < 2100


@dataclass(frozen=True, eq=False)
class Slot:
    """One value that a question can give. A start and an end date share one, a period."""

    names: tuple[str, ...]
    variable: Variable
    sql: str | None

    @property
    def name(self) -> str:
        return self.names[0]

    @cached_property
    def is_time(self) -> bool:
        return not {"period", "date"}.isdisjoint(self.variable.types)

    @cached_property
    def is_number(self) -> bool:
        listed = self.variable.enum is not None or self.variable.values_from
        return not listed and not {"integer", "number"}.isdisjoint(self.variable.types)

    @property
    def is_limit(self) -> bool:
        return self._in_sql(r"\blimit", self.name) or not _LIMITS.isdisjoint(name_words(self.name))

    def mentions(self, text: str, stored_values: StoredValues, defaults: Defaults) -> list[Mention]:
        found = mentions_of(text, self.variable, stored_values, defaults)
        if self.is_number and name_words(self.name) == {"year"}:
            return found + list(relative_years(text, defaults))
        if self.is_number and self.is_limit:
            # "The top 2024 products" are not two thousand.
            return [mention for mention in found if not _is_year(mention.value)]
        return found

    def token(self, start: int, end: int, text: str) -> Token:
        if self.is_time:
            return Token(self.name, text, start, end, "when")
        return Token(self.name, text, start, end, "amount" if self.is_number else "slot")

    def tokens(self, mention: Mention, text: str) -> Tokens:
        """What stands in for a mention."""
        token = self.token(mention.start, mention.end, text[mention.start : mention.end])
        if not mention.groups:
            return (token,)
        comma = token._replace(key=",", kind="symbol")
        return (token._replace(key="by", kind="word"), token, comma)

    def values(self, value: Any) -> dict[str, Any]:
        if not isinstance(value, Period) or len(self.names) == 1:
            return {self.name: value}
        start, end = self.names
        inclusive = self._in_sql(r"(?:<=|\bbetween\b[^;]{1,80}?\band)", end)
        return {start: value.start, end: value.last if inclusive else value.end}

    def _in_sql(self, operator: str, name: str) -> bool:
        use = rf"(?i){operator}\s*(?:cast\s*\(|date|timestamp)?[\s(]*'?\{{\{{-?\s*{name}\b"
        return bool(self.sql and re.search(use, self.sql))

    def names_it(self, tokens: Tokens, mention: Mention) -> bool:
        """Whether the words around a number say that it is this variable's: "top 5", "30 days"."""
        before = [t.key for t in tokens if t.end <= mention.start and t.key not in "=:"][-1:]
        after = [t.key for t in tokens if t.start >= mention.end][:1]
        meanings = {m for key in before + after for m in english.PHRASES.get((key,), ())}
        if self.is_limit:
            return not english.SUPERLATIVES.isdisjoint(meanings) or before == [self.name]
        own = {english.base(word) for word in name_words(self.name)}
        is_year = "year" in own and _is_year(mention.value)
        return is_year or any(english.base(key) in own for key in before + after)

    def is_plain_in(self, tokens: Tokens) -> bool:
        """Whether it just narrows the question down, with no "not", "from" or "over" about it."""
        key, reading = slot_key(self.name), read(tokens)
        harmless = english.AGGREGATES | english.SUPERLATIVES | {Mark.DISTINCT}
        claims = [claim for claim in reading.claims if claim.mark not in harmless]
        about = [claim.about | set(claim.exact) for claim in claims]
        return not any(key in keys for keys in [*about, *reading.alternatives])

    @property
    def may_go_unsaid(self) -> bool:
        """Whether a bare value can fill it where an example does not say what it is for."""
        directed = len(self.names) == 1 and not _DIRECTED.isdisjoint(name_words(self.name))
        excluded = self._in_sql(r"(?:!=|<>|\bnot\s+(?:in|like))", self.name)
        return not (directed or excluded or self.is_unused)

    @property
    def is_unused(self) -> bool:
        return self.sql is not None and self.name not in self.sql


def slots_for(example: str, variables: Mapping[str, Variable], sql: str | None) -> list[Slot]:
    slots = {name: Slot((name,), variable, sql) for name, variable in variables.items()}
    dates = [name for name, variable in variables.items() if "date" in variable.types]
    placed = PLACEHOLDER.findall(example)
    for start in (name for name in dates if name_words(name) & english.STARTS):
        rest = name_words(start) - english.STARTS
        ends = [
            n
            for n in dates
            if name_words(n) & english.ENDS and name_words(n) - english.ENDS == rest
        ]
        if len(ends) == 1 and ends[0] in slots and (start in placed) == (ends[0] in placed):
            del slots[ends[0]]
            slots[start] = Slot((start, ends[0]), _PERIOD, sql)
    return list(slots.values())


def place(example: str, slots: list[Slot]) -> Tokens:
    """An example's tokens, with one for each placeholder."""
    tokens = tokenize(example)
    by_name = {name: slot for slot in slots for name in slot.names}
    for found in PLACEHOLDER.finditer(example):
        if slot := by_name.get(found[1]):
            tokens = replace(tokens, *found.span(), slot.token(*found.span(), found[0]))
    for index in range(len(tokens) - 2):
        first, joint, last = tokens[index : index + 3]
        if (
            first.kind == last.kind == "when"
            and first.key == last.key
            and joint.key in _RANGE_JOINTS
        ):
            # "From {{ start }} to {{ end }}" is one period, however the question words it.
            opens = index > 0 and tokens[index - 1].key in ("from", "between")
            return (*tokens[: index - opens], first, *tokens[index + 3 :])
    return tokens


def place_named_values(
    example: str, tokens: Tokens, slots: list[Slot], mentions: Callable[[str, Slot], list[Mention]]
) -> Tokens:
    """An example such as "top 10 products in Spain" shows by its values where the variables go."""
    unplaced = [slot for slot in slots if not is_placed(slot, tokens) and not slot.is_unused]
    found = {
        slot: _own_mentions(example, tokens, slot, mentions(example, slot)) for slot in unplaced
    }
    for slot, own in found.items():
        rivals = [m for other, theirs in found.items() if other is not slot for m in theirs]
        if len(own) == 1 and not any(map(own[0].overlaps, rivals)):
            tokens = replace(tokens, own[0].start, own[0].end, *slot.tokens(own[0], example))
    return tokens


def _own_mentions(example: str, tokens: Tokens, slot: Slot, found: list[Mention]) -> list[Mention]:
    starts = {token.start for token in tokens if not token.is_slot}
    return [
        mention
        for mention in outermost(found)
        if mention.value is not None
        and (mention.start in starts or mention.start + 1 in starts)
        and not is_fixed_in_sql(slot, mention)
        and (
            not slot.is_number
            or mention.value == slot.variable.default
            or slot.names_it(tokens, mention)
        )
    ]


def outermost(mentions: list[Mention]) -> list[Mention]:
    """Without "York" where there is "New York"."""
    kept: list[Mention] = []
    for mention in sorted(mentions, key=lambda mention: (mention.start, -mention.end)):
        if not kept or mention.start >= kept[-1].end:
            kept.append(mention)
    return kept


def is_fixed_in_sql(slot: Slot, mention: Mention) -> bool:
    """Whether the SQL holds this value itself, so that it is not the variable's."""
    if slot.sql is None or mention.value is None:
        return False
    if not slot.is_number:
        value = mention.value.start if isinstance(mention.value, Period) else mention.value
        return f"'{value}'" in slot.sql.replace("%", "")
    before = r"\blimit\s+" if slot.is_limit else r"[<>=]\s*"
    return str(mention.value) in re.findall(rf"(?i){before}(-?[\d.]+)", slot.sql)


def is_placed(slot: Slot, tokens: Tokens) -> bool:
    return any(token.key == slot.name and token.is_slot for token in tokens)


def neighbours(slot: Slot, tokens: Tokens) -> set[tuple[str, str]]:
    """The words to its left and right, each paired with it."""
    return {(a.key, b.key) for a, b in pairwise(tokens) if is_placed(slot, (a, b))}


def without(slot: Slot, tokens: Tokens) -> Tokens:
    return tuple(token for token in tokens if not is_placed(slot, (token,)))


def without_labelled(slot: Slot, asked: Tokens, known: Tokens) -> Tokens:
    """Take out a value that the example has no place for, and its label: "for country Spain"."""
    start = next(index for index, token in enumerate(asked) if is_placed(slot, (token,)))
    labels = {english.base(word) for word in name_words(slot.name) - {"top"}} | {"="}
    labels -= {english.base(token.key) for token in known}
    end = start + 1
    end += end < len(asked) and english.base(asked[end].key) in labels
    while start and english.base(asked[start - 1].key) in labels:
        start -= 1
    if start and end == len(wording(asked)) and asked[start - 1].key in ("in", "for", "of", "on"):
        start -= 1
    return asked[:start] + asked[end:]
