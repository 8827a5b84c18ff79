"""Terms as phrases: what a bag of words would lose, such as what a "not" or a "from" is about."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import pairwise

from oxy_nb.routing.guard import english
from oxy_nb.routing.guard.english import Link, Mark
from oxy_nb.routing.guard.terms import Sign, Term, Word

_JOINING = (Link.AND, Link.BUT, Link.OR)


@dataclass
class Phrase:
    """Words that stand together, with the links and marks in front of them."""

    links: list[Link] = field(default_factory=list)
    marks: list[Sign] = field(default_factory=list)
    words: list[Word] = field(default_factory=list)

    @property
    def keys(self) -> frozenset[str]:
        return frozenset(word.key for word in self.words)

    @property
    def head(self) -> Word:
        """The word that the others describe."""
        return next((word for word in reversed(self.words) if not word.value), self.words[-1])

    @property
    def joins(self) -> bool:
        return any(link in _JOINING for link in self.links)

    @property
    def only_values(self) -> bool:
        return all(word.value for word in self.words)

    @property
    def is_adjunct(self) -> bool:
        """Whether it could stand elsewhere in the question, as "in Spain" or "by month" can."""
        if Link.IN in self.links or self.has(*english.PREPOSITIONS):
            return True
        return bool(self.words) and all(word.when for word in self.words)

    def has(self, *marks: Mark) -> bool:
        return any(sign.meaning in marks for sign in self.marks)


def read_phrases(terms: list[Term]) -> list[Phrase]:
    phrases = [Phrase()]
    for term in terms:
        last = phrases[-1]
        if isinstance(term, Word):
            trailing = term.when and len(phrases) > 1 and last.has(*english.SUPERLATIVES)
            if trailing or (last.words and _breaks(phrases, term)):
                phrases.append(Phrase())
            phrases[-1].words.append(term)
        elif isinstance(term.meaning, Mark):
            # "Order count by month": the count is not part of what follows.
            trailing = term.meaning in english.PREPOSITIONS and last.has(*_MAY_TRAIL)
            if last.words or trailing:
                phrases.append(Phrase())
            phrases[-1].marks.append(term)
        else:
            if last.words or (last.marks and not _waits(last, term.meaning)):
                phrases.append(Phrase())
            if term.meaning not in phrases[-1].links:
                phrases[-1].links.append(term.meaning)
    phrases = [phrase for phrase in phrases if phrase.words or phrase.marks]
    _move_opening_adjunct(phrases)
    for before, phrase in zip([Phrase(), *phrases], phrases, strict=False):
        _settle(phrase, before)
    _tell_sorting_from_groups(phrases)
    _tell_ratios_from_groups(phrases)
    return phrases


_MAY_TRAIL = (*english.AGGREGATES, Mark.TOP, Mark.BOTTOM, Mark.ASCENDING, Mark.DESCENDING)


def _breaks(phrases: list[Phrase], word: Word) -> bool:
    """Whether a word starts a phrase of its own, with no link to say so."""
    last = phrases[-1].words[-1]
    if last.when or word.when:
        return not (last.when and len(phrases) == 1 and len(phrases[0].words) == 1)
    if last.verb:
        # At the start of a noun phrase it is an adjective: "cancelled orders".
        links = phrases[-1].links
        return (
            len(phrases) > 1
            and not phrases[-1].marks
            and links[-1:] in ([], [Link.BE], [Link.WITH])
        )
    if word.verb:
        return not last.value
    return last.plural and not last.value and last.text.lower() != "sales"


def _waits(phrase: Phrase, link: Link) -> bool:
    """Whether marks reach across a link: "average of the prices", "not in Spain"."""
    return link is Link.OF or (
        phrase.has(Mark.NOT, Mark.ONLY) and link not in (*_JOINING, Link.STOP)
    )


def _move_opening_adjunct(phrases: list[Phrase]) -> None:
    """ "In 2024, how many orders" becomes "how many orders in 2024"."""
    for _ in phrases:
        rest = next((i for i, p in enumerate(phrases) if i and Link.OF not in p.links), None)
        if rest is None or not phrases[0].is_adjunct:
            return
        end = next((i for i, p in enumerate(phrases) if i > rest and Link.STOP in p.links), None)
        end = len(phrases) if end is None else end
        phrases[rest].links = [link for link in phrases[rest].links if link is Link.IN]
        phrases[:end] = phrases[rest:end] + phrases[:rest]


def _settle(phrase: Phrase, before: Phrase) -> None:
    """Give the same form to phrases that mean the same."""
    if Link.OF in phrase.links and phrase.words and phrase.only_values:
        phrase.links = [Link.IN]
    if [sign.meaning in english.SUPERLATIVES for sign in phrase.marks[:2]] == [True, True]:
        # "Top best selling".
        phrase.marks = phrase.marks[phrase.marks[0].meaning is Mark.TOP :]
    for index, sign in enumerate(phrase.marks):
        counts = sign.text.lower() in ("most", "least") and any(w.plural for w in phrase.words)
        if counts and not phrase.has(Mark.COUNT) and phrase.head.text.lower() not in english.SUMMED:
            phrase.marks.insert(index + 1, Sign(Mark.COUNT, sign.text))
            break
    if phrase.has(*english.SUPERLATIVES) and before.only_values and not phrase.links:
        # "5 best products" and "top 5 best products" are "best 5 products".
        if all(sign.meaning is Mark.TOP for sign in before.marks) and before.words:
            phrase.links, phrase.words = before.links, before.words + phrase.words
            before.links, before.marks, before.words = [], [], []
    elif phrase.links in ([Link.AND], [Link.OR]) and before.words and not phrase.marks:
        if before.has(Mark.BETWEEN):
            phrase.links, phrase.marks = [], [Sign(Mark.TO, "and")]
        else:
            # "By month and country", "from Paris or Rome".
            phrase.marks = [sign for sign in before.marks if sign.meaning in english.PREPOSITIONS]
            phrase.links += [Link.IN] * (Link.IN in before.links and phrase.only_values)


def _tell_sorting_from_groups(phrases: list[Phrase]) -> None:
    """ "By age, descending" sorts."""
    for phrase, after in pairwise(phrases):
        directed = after.has(Mark.ASCENDING, Mark.DESCENDING) and not after.words
        if directed and [sign.text.lower() for sign in phrase.marks] == ["by"]:
            phrase.marks = [Sign(Mark.SORT, "by")]


def _tell_ratios_from_groups(phrases: list[Phrase]) -> None:
    """ "Per" is "by", except beside another grouping: "revenue per customer by country"."""
    groups = [sign for p in phrases if not p.joins for sign in p.marks if sign.meaning is Mark.BY]
    if len(groups) > 1:
        for phrase in phrases:
            phrase.marks = [
                Sign(Mark.RATIO, sign.text) if sign.text.lower() == "per" else sign
                for sign in phrase.marks
            ]


def as_ranking(terms: list[Term]) -> list[Term] | None:
    """ "Top customers by revenue" as "customers with the highest revenue"; else `None`."""
    signs = [(i, term) for i, term in enumerate(terms) if isinstance(term, Sign)]
    marks = [(i, sign) for i, sign in signs if isinstance(sign.meaning, Mark)]
    if len(marks) < 2:
        return None
    (first, best), (second, by) = marks[:2]
    if best.meaning not in english.SUPERLATIVES or by.text.lower() != "by":
        return None
    extreme = Mark.MAX if best.meaning in (Mark.TOP, Mark.MAX) else Mark.MIN
    ranked = [Sign(Link.WITH, ""), Sign(extreme, best.text)]
    return [*terms[:first], *terms[first + 1 : second], *ranked, *terms[second + 1 :]]
