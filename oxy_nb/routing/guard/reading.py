"""What a text says, as facts that can be set against those of another text."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import combinations, pairwise

from oxy_nb.routing.guard import english
from oxy_nb.routing.guard.english import Link, Mark
from oxy_nb.routing.guard.phrases import Phrase, as_ranking, read_phrases
from oxy_nb.routing.guard.terms import Term, Word, read_terms
from oxy_nb.routing.guard.tokens import Tokens

Keys = frozenset[str]


@dataclass(frozen=True)
class Claim:
    """A mark, and what it is about."""

    mark: Mark
    head: str
    about: Keys
    # What must be the very same: its numbers and names, or all that is negated or sorted by.
    exact: tuple[str, ...]
    text: str = field(compare=False)
    phrase: Phrase = field(compare=False)


@dataclass
class Group:
    """A phrase and those that "of" hangs on it: "the name of the owner of the dog"."""

    phrases: list[Phrase]
    # Groups share a clause until "with", "that" or a verb starts the next one.
    clause: int
    # Groups share an item until "and", "or" or a new sentence starts the next one.
    item: int

    @property
    def first(self) -> Phrase:
        return self.phrases[0]

    @cached_property
    def words(self) -> list[Word]:
        """In the order of a compound: "dog owner name"."""
        return [word for phrase in reversed(self.phrases) for word in phrase.words]

    @cached_property
    def nouns(self) -> Keys:
        return frozenset(word.key for word in self.words if not word.value)


class Reading:
    def __init__(self, terms: list[Term]) -> None:
        self.terms = terms
        self.words = {term.key: term for term in terms if isinstance(term, Word)}

    @cached_property
    def ranking(self) -> Reading | None:
        terms = as_ranking(self.terms)
        return Reading(terms) if terms else None

    @cached_property
    def phrases(self) -> list[Phrase]:
        return [phrase for phrase in read_phrases(self.terms) if phrase.words or phrase.marks]

    @cached_property
    def groups(self) -> list[Group]:
        groups: list[Group] = []
        clause = item = 0
        for phrase in (phrase for phrase in self.phrases if phrase.words):
            if groups and phrase.links == [Link.OF] and not phrase.is_adjunct:
                groups[-1].phrases.append(phrase)
                continue
            item += phrase.joins or Link.STOP in phrase.links
            if Link.STOP in phrase.links:
                clause = 0
            elif groups and not phrase.is_adjunct and phrase.links != [Link.AND]:
                clause += 1
            groups.append(Group([phrase], clause, item))
        return groups

    @cached_property
    def claims(self) -> list[Claim]:
        claims = (
            self._claim(sign.meaning, sign.text, index)
            for index, phrase in enumerate(self.phrases)
            for sign in phrase.marks
            if isinstance(sign.meaning, Mark)
        )
        return list(dict.fromkeys(claims))

    def has(self, *marks: Mark) -> bool:
        return any(claim.mark in marks for claim in self.claims)

    def _claim(self, mark: Mark, text: str, index: int) -> Claim:
        target = self._target(index)
        if not target.words:
            return Claim(mark, "", frozenset(), (), text, target)
        exact = sorted(word.key for word in target.words if word.value and not word.when)
        if mark in (Mark.NOT, Mark.ONLY):
            exact = sorted({word.key for word in self._reach(index)})
        elif mark is Mark.SORT:
            exact = [str(sum(phrase.has(Mark.SORT) for phrase in self.phrases[:index]))]
        elif mark in english.AGGREGATES | {Mark.DISTINCT, Mark.TOP, Mark.BOTTOM}:
            exact = [key for key in exact if key[-1].isdigit()]
        return Claim(mark, target.head.key, target.keys, tuple(exact), text, target)

    def _target(self, index: int) -> Phrase:
        """Marks with no words of their own share the next ("min and max price") or the last."""
        for phrase in self.phrases[index:]:
            if phrase is not self.phrases[index] and not (phrase.joins and phrase.marks):
                break
            if phrase.words:
                return phrase
        earlier = [phrase for phrase in self.phrases[:index] if phrase.words]
        if self.phrases[index].has(Mark.SUM, Mark.AVERAGE):
            return (
                earlier[0]
                if earlier and self.phrases[index].marks[0].text[:3] in ("in ", "on ")
                else earlier[-1]
                if earlier
                else Phrase()
            )
        if len(earlier) > 1 and len(earlier[-1].words) == 1 and not earlier[-1].links:
            # "Which products sell best" is about "selling products".
            return Phrase(words=earlier[-1].words + earlier[-2].words)
        return earlier[-1] if earlier else Phrase()

    def _reach(self, index: int) -> list[Word]:
        """The words that a negation covers: up to the next clause or grouping."""
        words = list(self.phrases[index].words)
        for phrase in self.phrases[index + 1 :]:
            anew = phrase.joins and (len(phrase.links) > 1 or Link.BUT in phrase.links)
            if anew or Link.STOP in phrase.links or phrase.has(Mark.NOT, Mark.SORT):
                break
            if not phrase.has(Mark.BY):
                words += phrase.words
        return words

    @cached_property
    def nesting(self) -> set[tuple[Mark, Mark]]:
        """Marks of one phrase in their order: the highest average is not the average highest."""
        return {
            (outer.meaning, inner.meaning)
            for phrase in self.phrases
            for outer, inner in combinations(phrase.marks, 2)
            if isinstance(outer.meaning, Mark) and isinstance(inner.meaning, Mark)
        }

    @cached_property
    def alternatives(self) -> set[Keys]:
        """The two sides of each "or"."""
        return {
            frozenset(group.words[-1].key for group in pair)
            for pair in pairwise(self.groups)
            if Link.OR in pair[1].first.links
        }

    @cached_property
    def subjects(self) -> list[Group]:
        """What is asked for: "the names and ages" of "the names and ages of the owners who ..."."""
        return [g for g in self.groups if g.clause == 0 and not g.first.is_adjunct and g.nouns]

    @cached_property
    def companions(self) -> dict[str, set[str]]:
        """For each word, the others of its group. "The ids and names of dogs" shares its dogs."""
        companions: dict[str, set[str]] = defaultdict(set)
        bare: set[str] = set()
        for group in self.groups:
            bare = bare if group.first.joins else set()
            for word in group.words:
                companions[word.key] |= group.nouns - {word.key}
                if word not in group.first.words:
                    companions[word.key] |= bare
                    for other in bare:
                        companions[other].add(word.key)
            bare = bare | group.nouns if len(group.phrases) == 1 else set()
        return companions

    @cached_property
    def hosts(self) -> dict[str, list[Keys]]:
        """For each value, and each word after "in" or "from", the groups that it narrows down."""
        hosts: dict[str, list[Keys]] = {}
        current: list[Keys] = []
        narrowed = False
        for group in self.groups:
            first = group.first
            if not first.is_adjunct and group.nouns:
                listed = first.links == [Link.AND] and not narrowed
                current, narrowed = [*current, group.nouns] if listed else [group.nouns], False
            if not first.has(Mark.BY, Mark.RATIO, Mark.SORT):
                for word in group.words:
                    if word.value or first.is_adjunct:
                        own = word.value and not word.when and group.nouns
                        hosts[word.key] = [group.nouns] if own else current
                        narrowed = True
        return hosts

    @cached_property
    def movable(self) -> set[str]:
        return {
            word.key
            for group in self.groups
            for word in group.words
            if word.when or group.first.is_adjunct
        }

    @cached_property
    def order(self) -> set[tuple[str, str]]:
        """Pairs of words whose order may carry meaning."""
        placed = [(word.key, group) for group in self.groups for word in group.words]
        return {
            (first, second)
            for (first, one), (second, other) in combinations(placed, 2)
            if one.item == other.item
        }

    @cached_property
    def repeats(self) -> set[str]:
        """ "Friends of friends"."""
        return {a.key for g in self.groups for a, b in combinations(g.words, 2) if a.key == b.key}

    @cached_property
    def predicates(self) -> set[str]:
        """Words said of the subject, which could also stand before it: "orders that are open"."""
        rest = [group for group in self.groups[1:] if not group.first.is_adjunct]
        alone = len(rest) == 1 and len(rest[0].words) == 1
        return set(rest[0].nouns) if alone else set()


@lru_cache(maxsize=8192)
def read(tokens: Tokens) -> Reading:
    return Reading(read_terms(tokens))
