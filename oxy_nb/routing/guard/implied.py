"""What one text may say and the other leave out, because it changes nothing."""

from __future__ import annotations

from itertools import pairwise

from oxy_nb.routing.guard import english
from oxy_nb.routing.guard.english import Link, Mark
from oxy_nb.routing.guard.query_shape import Shape
from oxy_nb.routing.guard.reading import Claim, Reading
from oxy_nb.routing.guard.terms import Word

_EACH = ("for each", "of each", "for every", "for each of the")


def is_implied(word: Word, reading: Reading, shape: Shape, *, in_question: bool) -> bool:
    if word.value:
        return False
    if word.key in english.IDENTIFIERS and _identifies_group(word, reading):
        return shape.grouped and word.key in shape.outputs
    if word.key in english.IDENTIFIERS and _identifies_subject(word, reading):
        return word.key in shape.outputs or (word.key == english.NAME and not in_question)
    if _labels_a_value(word, reading, shape, in_question):
        return True
    return in_question and _owns_a_column(word, reading, shape)


def _identifies_subject(word: Word, reading: Reading) -> bool:
    """ "The names of the customers" are "the customers", unless more than names is asked for."""
    subjects = reading.subjects
    if any(group.first.joins for group in subjects):
        return False
    if any(claim.head == word.key and claim.mark is not Mark.DISTINCT for claim in reading.claims):
        return False
    named = [group for group in reading.groups if word.key in group.nouns]
    return all(group in subjects and group.first.head.key == word.key for group in named)


def _identifies_group(word: Word, reading: Reading) -> bool:
    """ "The store ids and the number of orders for each" has a row for each store in any case."""
    grouped = {key for claim in reading.claims if claim.mark is Mark.BY for key in claim.about}
    named = [group for group in reading.groups if word.key in group.nouns]
    return all(
        (group in reading.subjects or group.nouns <= grouped)
        and group.first.head.key == word.key
        and not group.first.marks
        and {word.key} < group.nouns <= grouped | {word.key}
        for group in named
    )


def _labels_a_value(word: Word, reading: Reading, shape: Shape, in_question: bool) -> bool:
    """ "In the country Spain", where the SQL has `country = 'Spain'`."""
    words = [term.key for term in reading.terms if isinstance(term, Word)]
    for key, after in pairwise([*words, ""]):
        column = shape.labels.get(after, frozenset())
        plain = in_question or (not after[:1].isdigit() and _is_undirected(column))
        if key == word.key and not (key in column and plain):
            return False
    return not any(word.key == group.first.head.key for group in reading.subjects)


def _is_undirected(column: frozenset[str]) -> bool:
    return column.isdisjoint(map(english.base, english.DIRECTIONS))


def _owns_a_column(word: Word, reading: Reading, shape: Shape) -> bool:
    """ "Product category", where the SQL's `category` is that of the table `products`."""
    if (word.key, word.key) not in shape.owners or any(c.head == word.key for c in reading.claims):
        return False
    for group in (group for group in reading.groups if word.key in group.nouns):
        head = group.first.head.key
        whole = Link.IN in group.first.links and group.nouns <= shape.only_table
        if not whole and (head == word.key or (word.key, head) not in shape.owners):
            return False
    return True


def unexcused(
    added: list[Claim], dropped: list[Claim], asked: Reading, known: Reading, shape: Shape
) -> tuple[list[Claim], list[Claim]]:
    """The marks of the question and of the example that have no twin, and need one."""
    totals = {c.head for c in added if c.mark is Mark.SUM and _is_countable(c)}
    return (
        [
            claim
            for claim in added
            if not _is_idle(claim, asked, known, shape) and not _sql_does(claim, known, shape)
        ],
        [
            claim
            for claim in dropped
            # "Total orders" are their number.
            if not (claim.mark is Mark.COUNT and claim.head in totals and not _is_ranked(known))
            and not _is_idle(claim, known, asked, shape)
        ],
    )


def _is_countable(claim: Claim) -> bool:
    return bool(claim.head) and claim.phrase.head.plural and not _is_summed(claim)


def _is_summed(claim: Claim) -> bool:
    return bool(claim.head) and claim.phrase.head.text.lower() in english.SUMMED


def _is_ranked(reading: Reading) -> bool:
    return reading.has(*english.SUPERLATIVES)


def _is_by_group(reading: Reading, shape: Shape, aggregate: str) -> bool:
    grouped = reading.has(Mark.BY) and shape.grouped and not _is_ranked(reading)
    return grouped and shape.aggregates == {aggregate}


def _is_idle(claim: Claim, own: Reading, other: Reading, shape: Shape) -> bool:
    if claim.mark is Mark.SUM:
        counted = any(
            each.mark is Mark.COUNT and each.head == claim.head
            for each in own.claims + other.claims
        )
        rest = own.has(Mark.AVERAGE) or any(g.first.links == [Link.AND] for g in own.subjects)
        # Rows of single sales are not their total.
        rest |= shape.known and not (shape.aggregates or own.has(Mark.BY, *english.SUPERLATIVES))
        return counted or (not rest and (_is_summed(claim) or _is_by_group(own, shape, "sum")))
    if claim.mark is Mark.DISTINCT and not claim.phrase.has(
        *english.AGGREGATES, *english.COMPARISONS
    ):
        return shape.distinct_rows
    if claim.mark is Mark.FROM and claim.exact:
        # "Customers from Spain" are in Spain, unless the column is one end of a journey.
        column = shape.labels.get(claim.phrase.words[0].key, frozenset())
        place = not column.isdisjoint(map(english.base, english.PLACES)) and _is_undirected(column)
        return place and not other.has(Mark.FROM, Mark.TO)
    if claim.mark is Mark.ASCENDING:
        return other.has(Mark.SORT) and not other.has(Mark.DESCENDING) and not shape.descending
    if claim.mark is Mark.BY and claim.text.lower() in _EACH:
        summarised = shape.aggregates or shape.grouped or own.has(*english.AGGREGATES)
        return shape.known and not summarised and not _is_ranked(own)
    return False


def _sql_does(claim: Claim, known: Reading, shape: Shape) -> bool:
    """Whether the SQL does what the question asks and the example does not say."""
    if claim.mark is Mark.COUNT:
        return _is_by_group(known, shape, "count") and not known.has(Mark.COUNT)
    return claim.mark is Mark.DISTINCT and claim.phrase.has(Mark.COUNT) and shape.counts_distinct
