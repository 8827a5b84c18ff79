"""The words that keep two texts from meaning the same."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from oxy_nb.routing.guard import english
from oxy_nb.routing.guard.english import Mark
from oxy_nb.routing.guard.implied import is_implied, unexcused
from oxy_nb.routing.guard.paraphrases import paraphrased, with_least_count
from oxy_nb.routing.guard.query_shape import shape_of
from oxy_nb.routing.guard.reading import Claim, Reading, read
from oxy_nb.routing.guard.roles import swapped_roles
from oxy_nb.routing.guard.terms import Word
from oxy_nb.routing.guard.tokens import Token, Tokens

_MAX_IMPLIED = 3
_NESTING = {Mark.MAX, Mark.MIN, Mark.AVERAGE}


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
    keys = [(token.key, token.is_slot) for token in tokens]
    while keys and keys[-1][0] in ".?!。؟":
        keys.pop()
    return keys[1:] if keys and keys[0][0] in "¿¡" else keys


def compare(question: Tokens, example: Tokens, sql: str | None) -> Difference:
    difference = _differ(question, example, sql)
    if not difference:
        return difference
    asked, known = paraphrased(question), paraphrased(example)
    if any(token.key == "than" for token in asked + known) and (n := shape_of(sql).least_count):
        asked, known = with_least_count(asked, n), with_least_count(known, n)
    # The words that are shown are always those that were typed.
    if (asked, known) == (question, example) or _differ(asked, known, sql):
        return difference
    return Difference()


def _differ(question: Tokens, example: Tokens, sql: str | None) -> Difference:
    if wording(question) == wording(example):
        return Difference()
    question, example = _quoted_alike(question, example), _quoted_alike(example, question)
    asked, known = read(question).like(read(example)), read(example).like(read(question))
    difference = _compare(asked, known, sql)
    if difference and not difference.misplaced and bool(asked.ranking) != bool(known.ranking):
        ranked = _compare(asked.ranking or asked, known.ranking or known, sql)
        difference = difference if ranked else ranked
    if difference:
        return difference
    if listing := _wants_rows(question, example, sql) + _wants_rows(example, question, None):
        return Difference(misplaced=listing)
    if moved := (*swapped_roles(question, example), *_wants_groups(asked, known, sql)):
        return Difference(misplaced=moved)
    if not asked.words or not english.is_english(
        {t.key for t in question + example if t.kind == "word"}
    ):
        return _word_for_word(question, example)
    return Difference(misplaced=(*_respelled(question, example), *_respelled(example, question)))


def _wants_rows(one: Tokens, other: Tokens, sql: str | None) -> tuple[str, ...]:
    """ "List all sales" is not answered by their total."""
    listing = {"list", "all", "every"} - {token.key for token in other}
    words = tuple(token.text for token in one if token.key in listing)
    if not words or read(one).has(Mark.BY, *english.AGGREGATES):
        return ()
    shape = shape_of(sql)
    return words if read(other).has(Mark.SUM) or (shape.aggregates and not shape.grouped) else ()


def _wants_groups(asked: Reading, known: Reading, sql: str | None) -> list[str]:
    """ "Revenue by customer" is not answered by a "revenue per customer" that is one number."""
    ours, theirs = (
        {claim.text.lower() or "by" for claim in side.claims if claim.mark is Mark.BY}
        for side in (asked, known)
    )
    if theirs == {"per"} and ours - theirs:
        shape = shape_of(sql)
        return sorted(ours - theirs) if shape.aggregates and not shape.grouped else []
    # Nor "the top stores for each product" by one list of "the top stores by products".
    if theirs == {"by"} and known.has(Mark.TOP, Mark.BOTTOM) and "limit" in (sql or "").lower():
        return sorted(text for text in ours if re.search("per|each|every", text))
    return []


def _quotations(tokens: Tokens) -> list[list[Token]]:
    runs = groupby(tokens, key=lambda token: token.quote)
    return [list(inside) for quote, inside in runs if quote is not None]


def _quoted_alike(tokens: Tokens, other: Tokens) -> Tokens:
    """Words that the other text quotes are a value in this one too."""
    marked, keys = list(tokens), [token.key for token in tokens]
    for quotation in _quotations(other) if not _quotations(tokens) else ():
        wanted = [token.key for token in quotation]
        places = [i for i in range(len(keys)) if keys[i : i + len(wanted)] == wanted]
        for index in range(places[-1], places[-1] + len(wanted)) if places else ():
            marked[index] = tokens[index]._replace(quote=tokens[places[-1]].start)
    return tuple(marked)


def _word_for_word(question: Tokens, example: Tokens) -> Difference:
    """With no sign of English, a short word or an ending may mean anything."""
    asked, known = ({key for key, _ in wording(text)} for text in (question, example))
    extra = tuple(token.text for token in question if token.key in asked - known)
    lacking = tuple(token.text for token in example if token.key in known - asked)
    return Difference(extra, lacking, () if extra or lacking else tuple(t.text for t in question))


def _respelled(one: Tokens, other: Tokens) -> Iterator[str]:
    """What is quoted must recur letter for letter, and "Adams" is not "Adam"."""
    spelled = f" {' '.join(token.key for token in other)} "
    for tokens in _quotations(one):
        if f" {' '.join(token.key for token in tokens)} " not in spelled:
            yield " ".join(token.text for token in tokens)
    names = read(other).words
    for key, word in read(one).words.items():
        twin = names.get(key)
        if twin and word.value and twin.value and word.plural != twin.plural:
            yield word.text


def _compare(asked: Reading, known: Reading, sql: str | None) -> Difference:
    extra = [word for key, word in asked.words.items() if key not in known.words]
    lacking = [word for key, word in known.words.items() if key not in asked.words]
    if 0 < len(extra + lacking) <= _MAX_IMPLIED:
        shape = shape_of(sql)
        implied = [is_implied(word, asked, shape, in_question=True) for word in extra]
        implied += [is_implied(word, known, shape, in_question=False) for word in lacking]
        if all(implied):
            return _compare(asked.without(extra), known.without(lacking), sql)
    if extra or lacking:
        marks = [{claim.mark for claim in side.claims} | {Mark.SUM} for side in (asked, known)]
        return Difference(
            (*(w.text for w in extra), *(c.text for c in asked.claims if c.mark not in marks[1])),
            (*(w.text for w in lacking), *(c.text for c in known.claims if c.mark not in marks[0])),
        )
    added, dropped = _unpaired(asked.claims, known.claims)
    if added or dropped:
        added, dropped = unexcused(added, dropped, asked, known, shape_of(sql))
    if {claim.mark for claim in added} != {claim.mark for claim in dropped}:
        return Difference(tuple(c.text for c in added), tuple(c.text for c in dropped))
    moved = [text for c in added for text in (c.text, *(word.text for word in c.phrase.words))]
    return Difference(misplaced=tuple(moved or _rearranged(asked, known)))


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
    if not one.head or not other.head:
        return one.head == other.head or other.head in one.about or one.head in other.about
    return one.head == other.head or (one.head in other.about and other.head in one.about)


def _rearranged(asked: Reading, known: Reading) -> list[str]:
    """With the same words and marks, the first sign that they hang together differently."""
    if asked.alternatives != known.alternatives:
        return ["or"]
    for outer, inner in asked.nesting ^ known.nesting:
        if {outer, inner} <= _NESTING or (inner, outer) in asked.nesting | known.nesting:
            return [claim.text for claim in asked.claims if claim.mark in (outer, inner)]
    for check in _CHECKS:
        if keys := [*check(asked, known), *check(known, asked)]:
            return [word.text for key, word in asked.words.items() if key in keys]
    return []


def _other_subject(one: Reading, other: Reading) -> Iterator[str]:
    """ "Customers with orders" are customers, and "orders with customers" are orders."""
    heads = {group.words[-1].key for group in other.subjects}
    heads |= {group.first.head.key for group in other.subjects}
    around = {key for group in other.groups if group.clause == 0 for key in group.nouns}
    # In "Which stores have no orders? List their names", the last sentence says what is wanted.
    wanted = [group for group in one.subjects if group.sentence == one.subjects[-1].sentence]
    for index, group in enumerate(wanted):
        head = group.first.head.key
        alone = len(wanted) == 1 or (index == 0 and len(other.subjects) == 1)
        if head not in (heads if alone else around):
            yield head


def _other_companions(one: Reading, other: Reading) -> Iterator[str]:
    """ "New customers with large orders" against "large customers with new orders"."""
    for key, ours in one.companions.items():
        if ours and (theirs := other.companions.get(key)) and ours.isdisjoint(theirs):
            yield key
    yield from one.repeats - other.repeats
    yield from one.quantities - other.quantities
    for pair in (one.conjuncts - one.compounds) & (other.compounds - other.conjuncts):
        yield from pair
    yield from (key for key, led in one.objects.items() if led and key not in other.movable)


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
        compound = frozenset((first, second)) in one.compounds & other.compounds
        if (
            compound
            or (ours and theirs and ours.isdisjoint(theirs))
            or not (ours or theirs or second in one.predicates or first in other.predicates)
        ):
            yield from (first, second)


def _other_number(one: Reading, other: Reading) -> Iterator[str]:
    """ "The top product" is one row, and "the top products" are several."""
    # "The lowest and highest prices" are one row as well.
    several = any(
        len({c.mark for c in side.claims} & _NESTING) > 1 and not side.nesting
        for side in (one, other)
    )
    # "First and last name" ranks nothing.
    ordinals = () if english.NAME in one.words else ("first", "last")
    ranked = [
        phrase
        for phrase in one.phrases
        if any(w.key in ordinals or english.is_superlative(w.text.lower()) for w in phrase.words)
    ]
    if several or not (ranked or one.has(*english.SUPERLATIVES)):
        return
    ranked += [c.phrase for c in one.claims if c.mark in english.SUPERLATIVES and c.phrase.words]
    for phrase in ranked + [group.phrases[-1] for group in one.subjects]:
        head, counted = phrase.head, any(word.number for word in phrase.words)
        forms = {t.plural for t in other.terms if isinstance(t, Word) and t.key == head.key}
        if not counted and head.plural not in forms and not head.verb:
            yield head.key


_CHECKS = (_other_subject, _other_companions, _other_hosts, _other_order, _other_number)
