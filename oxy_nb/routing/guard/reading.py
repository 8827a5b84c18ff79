"""What a text says, as facts that can be set against those of another text."""

from __future__ import annotations

import re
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
    sentence: int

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

    def like(self, other: Reading) -> Reading:
        """With the other's names as names: "spain" is one if the other text has "Spain"."""
        names = {key for key, word in other.words.items() if word.value}
        if all(word.value for key, word in self.words.items() if key in names):
            return self
        return Reading(
            [
                t._replace(value=True, verb=False) if isinstance(t, Word) and t.key in names else t
                for t in self.terms
            ]
        )

    def without(self, words: list[Word]) -> Reading:
        terms: list[Term] = []
        for term in self.terms:
            if not (isinstance(term, Word) and any(term.key == word.key for word in words)):
                terms.append(term)
            elif terms and terms[-1][0] is Link.WITH and term.key == english.NAME:
                terms.pop()
        return Reading(terms)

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
        clause = item = sentence = 0
        for phrase in (phrase for phrase in self.phrases if phrase.words):
            if groups and phrase.links == [Link.OF] and not phrase.is_adjunct:
                groups[-1].phrases.append(phrase)
                continue
            item += phrase.joins or Link.STOP in phrase.links
            if Link.STOP in phrase.links:
                clause, sentence = 0, sentence + 1
            elif groups and not phrase.is_adjunct and phrase.links != [Link.AND]:
                clause += 1
            groups.append(Group([phrase], clause, item, sentence))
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
        if mark is Mark.BY and not self.phrases[index].words and self.groups:
            # "The stores and the number of orders for each".
            return Claim(mark, "", self.groups[0].nouns, (), text, Phrase())
        target = self._target(index)
        if not target.words:
            return Claim(mark, "", frozenset(), (), text, target)
        exact = sorted(word.key for word in target.words if word.value and not word.when)
        if mark in (Mark.NOT, Mark.ONLY):
            exact = sorted({word.key for word in self._reach(index)})
        elif mark is Mark.SORT:
            exact = [str(sum(phrase.has(Mark.SORT) for phrase in self.phrases[:index]))]
        elif mark in english.AGGREGATES | {Mark.DISTINCT, Mark.TOP, Mark.BOTTOM}:
            exact = sorted(word.key for word in target.words if word.number)
        return Claim(mark, target.head.key, target.keys, tuple(exact), text, target)

    def _target(self, index: int) -> Phrase:
        """Marks with no words of their own share the next ("min and max price") or the last."""
        for phrase in self.phrases[index:]:
            if phrase is not self.phrases[index] and not (phrase.joins and phrase.marks):
                break
            if index == 1 and Link.BE in phrase.links and phrase.has(*english.SUPERLATIVES):
                # "Which product is the most expensive" is about "expensive product".
                return Phrase(marks=phrase.marks, words=phrase.words + self.phrases[0].words)
            if phrase.words:
                return phrase
        earlier = [phrase for phrase in self.phrases[:index] if phrase.words]
        own = self.phrases[index]
        if own.has(Mark.ALPHABETICAL) or own.marks[0].text.lower() in ("in total", "on average"):
            earlier = earlier[:1]
        last = earlier[-1] if earlier else Phrase()
        if len(earlier) > 1 and len(last.words) == 1 and not (last.links or last.marks):
            # "Which products sell best" is about "selling products".
            return Phrase(words=last.words + earlier[-2].words)
        return last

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
            frozenset(phrase.head.key for phrase in pair if phrase.words)
            for pair in pairwise(self.phrases)
            if Link.OR in pair[1].links
        }

    @cached_property
    def conjuncts(self) -> set[Keys]:
        """Words with "and" between them. In "first and last name", the first has lost its noun."""
        return {
            frozenset((first.head.key, second.head.key))
            for first, second in pairwise(self.phrases)
            if Link.AND in second.links and first.words and len(second.words) == 1
        }

    @cached_property
    def subjects(self) -> list[Group]:
        """What is asked for: "the names and ages" of "the names and ages of the owners who ..."."""
        groups = [g for g in self.groups if g.clause == 0 and not g.first.is_adjunct and g.nouns]
        # What is grouped by shows in any case: "the stores and the number of orders for each".
        by = {key for c in self.claims if c.mark is Mark.BY for key in c.about}
        return [
            g for g in groups if not g.nouns <= by or g.first.has(*english.AGGREGATES)
        ] or groups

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
            if group.first.joins and len(group.first.words) > 1:
                # "First and last name" shares its name.
                for other in bare:
                    companions[other].add(group.first.head.key)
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
    def compounds(self) -> set[Keys]:
        """Pairs of words of one group."""
        pairs = (pair for group in self.groups for pair in combinations(group.words, 2))
        return {frozenset((first.key, second.key)) for first, second in pairs if not first.when}

    @cached_property
    def objects(self) -> dict[str, bool]:
        """For the word after a verb, whether a preposition leads to it: "liked by a friend"."""
        return {
            after.head.key: after.is_adjunct
            for verb, after in pairwise(phrase for phrase in self.phrases if phrase.words)
            if len(verb.words) == 1 and verb.head.verb and not after.head.when and not after.joins
        }

    @cached_property
    def quantities(self) -> set[str]:
        """Numbers that count something, as in "5 products" and unlike "products in 5"."""
        return {
            word.key
            for phrase in self.phrases
            for word, after in pairwise(phrase.words)
            if word.number and not after.when and not re.fullmatch(r"(19|20)\d\d", word.key)
        }

    @cached_property
    def repeats(self) -> set[str]:
        """ "Friends of friends"."""
        pairs = (pair for group in self.groups for pair in combinations(group.phrases, 2))
        return {a.head.key for a, b in pairs if a.head.key == b.head.key}

    @cached_property
    def predicates(self) -> set[str]:
        """Words said of the subject, which could also stand before it: "orders that are open"."""
        rest = [group for group in self.groups[1:] if not group.first.is_adjunct]
        alone = len(rest) == 1 and len(rest[0].words) == 1
        return set(rest[0].nouns) if alone else set()


@lru_cache(maxsize=8192)
def read(tokens: Tokens) -> Reading:
    return Reading(read_terms(tokens))
