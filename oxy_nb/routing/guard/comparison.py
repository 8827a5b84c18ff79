"""The words that keep two texts from meaning the same."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from oxy_nb.routing.guard import english
from oxy_nb.routing.guard.english import Link, Mark
from oxy_nb.routing.guard.query_shape import Shape, shape_of
from oxy_nb.routing.guard.reading import Claim, Reading, read
from oxy_nb.routing.guard.terms import Word
from oxy_nb.routing.guard.tokens import Tokens

_NAME = english.base("name")


@dataclass(frozen=True)
class Difference:
    """Words of the question only, of the example only, and of both but in another role."""

    extra: tuple[str, ...] = ()
    lacking: tuple[str, ...] = ()
    misplaced: tuple[str, ...] = ()

    @property
    def words(self) -> list[str]:
        return list(dict.fromkeys(filter(None, self.extra + self.lacking + self.misplaced)))

    def __bool__(self) -> bool:
        return bool(self.extra or self.lacking or self.misplaced)


def wording(tokens: Tokens) -> list[tuple[str, bool]]:
    """A text apart from its case, spacing and outer punctuation."""
    keys = [(token.key, token.kind in ("slot", "when")) for token in tokens]
    while keys and keys[-1][0] in ".?!。؟":
        keys.pop()
    return keys[1:] if keys and keys[0][0] in "¿¡" else keys


def compare(question: Tokens, example: Tokens, sql: str | None) -> Difference:
    if wording(question) == wording(example):
        return Difference()
    asked, known = read(question), read(example)
    difference = _compare(asked, known, sql)
    if difference and not difference.misplaced and bool(asked.ranking) != bool(known.ranking):
        ranked = _compare(asked.ranking or asked, known.ranking or known, sql)
        difference = difference if ranked else ranked
    if difference:
        return difference
    if not (_is_english(question) or _is_english(example)):
        return _word_for_word(question, example)
    return Difference(misplaced=(*_respelled(question, example), *_respelled(example, question)))


def _is_english(tokens: Tokens) -> bool:
    keys = [token.key for token in tokens if token.kind == "word"]
    return any(key in english.ENGLISH for key in keys)


def _word_for_word(question: Tokens, example: Tokens) -> Difference:
    """With no sign of English, a short word or an ending may mean anything."""
    asked, known = ({key for key, _ in wording(text)} for text in (question, example))
    extra = tuple(token.text for token in question if token.key in asked - known)
    lacking = tuple(token.text for token in example if token.key in known - asked)
    return Difference(extra, lacking, () if extra or lacking else tuple(t.text for t in question))


def _respelled(one: Tokens, other: Tokens) -> Iterator[str]:
    """What is quoted must recur letter for letter, and "Adams" is not "Adam"."""
    spelled = f" {' '.join(token.key for token in other)} "
    for quote, inside in groupby(one, key=lambda token: token.quote):
        tokens = list(inside)
        if quote is not None and f" {' '.join(token.key for token in tokens)} " not in spelled:
            yield " ".join(token.text for token in tokens)
    names = read(other).words
    for key, word in read(one).words.items():
        twin = names.get(key)
        if twin and word.value and twin.value and word.plural != twin.plural:
            yield word.text


def _compare(asked: Reading, known: Reading, sql: str | None) -> Difference:
    extra = [word for key, word in asked.words.items() if key not in known.words]
    lacking = [word for key, word in known.words.items() if key not in asked.words]
    if [word.key for word in extra + lacking] == [_NAME]:
        longer, shorter = (asked, known) if extra else (known, asked)
        if _only_names_its_subject(longer) and (lacking or shape_of(sql).shows_name):
            unnamed = Reading([t for t in longer.terms if t not in extra + lacking])
            return _compare(*((unnamed, shorter) if extra else (shorter, unnamed)), sql)
    if extra or lacking:
        marks = [{claim.mark for claim in side.claims} | {Mark.SUM} for side in (asked, known)]
        return Difference(
            (*(w.text for w in extra), *(c.text for c in asked.claims if c.mark not in marks[1])),
            (*(w.text for w in lacking), *(c.text for c in known.claims if c.mark not in marks[0])),
        )
    added, dropped = _unpaired(asked.claims, known.claims)
    if added or dropped:
        added, dropped = _unexcused(added, dropped, asked, known, shape_of(sql))
    if {claim.mark for claim in added} != {claim.mark for claim in dropped}:
        return Difference(tuple(c.text for c in added), tuple(c.text for c in dropped))
    moved = [text for c in added for text in (c.text, *(word.text for word in c.phrase.words))]
    return Difference(misplaced=tuple(moved or _rearranged(asked, known)))


def _only_names_its_subject(reading: Reading) -> bool:
    """ "The names of the customers" are "the customers", unless more than names is asked for."""
    subjects = reading.subjects
    if len({group.item for group in subjects}) != len(subjects) or not subjects:
        return False
    named = [group for group in reading.groups if _NAME in group.nouns]
    listed = any(Link.AND in group.first.links for group in subjects)
    marked = any(
        claim.head == _NAME and claim.mark is not Mark.DISTINCT for claim in reading.claims
    )
    return not (listed or marked) and all(
        group in subjects and group.first.head.key == _NAME for group in named
    )


def _unpaired(asked: list[Claim], known: list[Claim]) -> tuple[list[Claim], list[Claim]]:
    added, dropped = [], list(known)
    for claim in asked:
        if twin := next((other for other in dropped if _agree(claim, other)), None):
            dropped.remove(twin)
        else:
            added.append(claim)
    return added, dropped


def _agree(one: Claim, other: Claim) -> bool:
    if (one.mark, one.exact) != (other.mark, other.exact):
        return False
    if one.mark is Mark.NOT or (one.mark in english.COMPARISONS and one.exact):
        return True
    return one.head == other.head or (one.head in other.about and other.head in one.about)


def _unexcused(
    added: list[Claim], dropped: list[Claim], asked: Reading, known: Reading, shape: Shape
) -> tuple[list[Claim], list[Claim]]:
    """Leave out the marks that only say what the other text implies, or what the SQL does."""
    aggregated = any(side.has(*english.AGGREGATES) for side in (asked, known))
    ranked = known.has(*english.SUPERLATIVES)
    by_group = asked.has(Mark.BY) and known.has(Mark.BY) and shape.grouped and not ranked
    plain_rows = shape.known and not (shape.aggregates or shape.grouped or aggregated or ranked)
    counted = {
        claim.head for side in (asked, known) for claim in side.claims if claim.mark is Mark.COUNT
    }

    def excused(claim: Claim, in_question: bool) -> bool:
        head = claim.phrase.head.text.lower() if claim.phrase.words else ""
        match claim.mark:
            case Mark.SUM:
                sums = by_group and shape.aggregates == {"sum"}
                return head in english.SUMMED or claim.head in counted or sums
            case Mark.COUNT if in_question:
                return by_group and shape.aggregates == {"count"} and not known.has(Mark.COUNT)
            case Mark.COUNT:
                # "Total orders" are their number.
                totals = [c for c in added if c.mark is Mark.SUM and c.head == claim.head]
                return any(
                    total.phrase.head.plural and head not in english.SUMMED for total in totals
                )
            case Mark.DISTINCT if claim.phrase.has(*english.AGGREGATES, *english.COMPARISONS):
                return in_question and claim.phrase.has(Mark.COUNT) and shape.counts_distinct
            case Mark.DISTINCT:
                return in_question and shape.distinct_rows
            case Mark.BY:
                return plain_rows and claim.text.lower() in ("for each", "of each", "for every")
        return False

    return [c for c in added if not excused(c, True)], [c for c in dropped if not excused(c, False)]


def _rearranged(asked: Reading, known: Reading) -> list[str]:
    """With the same words and marks, the first sign that they hang together differently."""
    if asked.alternatives != known.alternatives:
        return ["or"]
    if swapped := {(b, a) for a, b in asked.nesting - known.nesting} & known.nesting:
        return [claim.text for claim in asked.claims if claim.mark in min(swapped)]
    for check in _CHECKS:
        if keys := [*check(asked, known), *check(known, asked)]:
            return [word.text for key, word in asked.words.items() if key in keys]
    return []


def _other_subject(one: Reading, other: Reading) -> Iterator[str]:
    """ "Customers with orders" are customers, and "orders with customers" are orders."""
    heads = {group.words[-1].key for group in other.subjects}
    heads |= {group.first.head.key for group in other.subjects}
    around = {key for group in other.groups if group.clause == 0 for key in group.nouns}
    for index, group in enumerate(one.subjects):
        head = group.first.head.key
        if head not in around or (len(one.subjects) == 1 and head not in heads):
            yield head
        elif index == 0 and len(other.subjects) == 1 and head not in heads:
            yield head


def _other_companions(one: Reading, other: Reading) -> Iterator[str]:
    """ "New customers with large orders" against "large customers with new orders"."""
    for key, ours in one.companions.items():
        if ours and (theirs := other.companions.get(key)) and ours.isdisjoint(theirs):
            yield key
    yield from one.repeats - other.repeats


def _other_hosts(one: Reading, other: Reading) -> Iterator[str]:
    """ "Customers in Spain with orders" against "customers with orders in Spain"."""
    for key, ours in one.hosts.items():
        theirs = other.hosts.get(key)
        if ours and theirs and not all(any(host & twin for twin in theirs) for host in ours):
            yield key


def _other_order(one: Reading, other: Reading) -> Iterator[str]:
    """ "Who likes Kim" against "who Kim likes"."""
    for first, second in one.order - other.order:
        if (second, first) not in other.order or (second, first) in one.order:
            continue
        ours, theirs = one.movable & {first, second}, other.movable & {first, second}
        if ours and theirs and ours.isdisjoint(theirs):
            yield from (first, second)
        elif not (ours or theirs or second in one.predicates or first in other.predicates):
            yield from (first, second)


def _other_number(one: Reading, other: Reading) -> Iterator[str]:
    """ "The top product" is one row, and "the top products" are several."""
    if not one.has(*english.SUPERLATIVES):
        return
    ranked = [c.phrase for c in one.claims if c.mark in english.SUPERLATIVES and c.phrase.words]
    for group in one.subjects:
        ranked.append(group.phrases[-1])
    for phrase in ranked:
        head, counted = phrase.head, any(_is_count(word) for word in phrase.words)
        forms = {t.plural for t in other.terms if isinstance(t, Word) and t.key == head.key}
        if not counted and head.plural not in forms and not head.verb:
            yield head.key


def _is_count(word: Word) -> bool:
    return word.key.isdigit()


_CHECKS = (_other_subject, _other_companions, _other_hosts, _other_order, _other_number)
