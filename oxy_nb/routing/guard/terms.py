"""Tokens as terms: words in their base form, values, links and marks. Politeness falls away."""

from __future__ import annotations

import re
from typing import NamedTuple

from oxy_nb.routing.guard import english
from oxy_nb.routing.guard.english import Link, Mark
from oxy_nb.routing.guard.tokens import Token, Tokens

_LONGEST_PHRASE = max(map(len, english.PHRASES))
_FIRST_WORDS = {phrase[0] for phrase in english.PHRASES}
_UNITS = {unit + ending for unit in english.GRAINS.values() for ending in ("", "s")}
_LOGIC = {"and", "or", "not", "by", "avg", "max", "min", "sum", "count"}


class Word(NamedTuple):
    key: str
    text: str
    # A number, a variable's value, a name or something quoted.
    value: bool = False
    # A time, which may stand anywhere in a question.
    when: bool = False
    number: bool = False
    plural: bool = False
    verb: bool = False


class Sign(NamedTuple):
    meaning: Link | Mark
    text: str


Term = Word | Sign


def slot_key(name: str) -> str:
    return f"{{{name}}}"


def read_terms(tokens: Tokens) -> list[Term]:
    return _Reader(tokens).read()


def _is(term: Term | None, *meanings: Link | Mark) -> bool:
    return isinstance(term, Sign) and term.meaning in meanings


def _is_verb(term: Term | None) -> bool:
    return isinstance(term, Word) and term.verb


class _Reader:
    """Each rule looks at the next tokens, adds its terms and returns how many tokens it used."""

    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        # In a text that is all capitals, or all capitalised, case tells nothing.
        self.cased = any(token.text.islower() for token in tokens)
        self.keys = [token.key if self._may_be_grammar(token) else "" for token in tokens]
        self.terms: list[Term] = []
        self.at = 0

    def read(self) -> list[Term]:
        rules = (
            self._request,
            self._time,
            self._or_equal,
            self._owner,
            self._idiom,
            self._padding,
            self._sign,
        )
        while self.at < len(self.tokens):
            self.at += next(filter(None, (rule() for rule in rules)), 0) or self._word()
        return self.terms

    def _may_be_grammar(self, token: Token) -> bool:
        if token.quote is not None or token.is_slot:
            return False
        # "IT", "US" and "grade A" are names.
        shouted = self.cased and token.text.isupper() and len(token.key) < 4 and token.start > 0
        return not shouted or token.key in _LOGIC or token.key == "i"

    def _key(self, offset: int) -> str | None:
        index = self.at + offset
        return self.keys[index] if 0 <= index < len(self.keys) else None

    def _text(self, length: int) -> str:
        return " ".join(token.text for token in self.tokens[self.at : self.at + length])

    @property
    def _last(self) -> Term | None:
        return self.terms[-1] if self.terms else None

    def _request(self) -> int:
        if self._last is None or _is(self._last, Link.STOP, Link.AND):
            found = english.REQUEST.match(" ".join([*self.keys[self.at : self.at + 12], ""]))
            if found and self.at + (length := found[0].count(" ")) < len(self.keys):
                return length
        return 0

    def _time(self) -> int:
        key = self.keys[self.at]
        if key in ("today", "yesterday", "tomorrow"):
            self.terms.append(Word(key, self._text(1), value=True, when=True))
            return 1
        if key in english.RELATIVE:
            counted = (self._key(1) or "").isdigit()
            if (unit := self._key(1 + counted)) in _UNITS:
                name = f"{english.RELATIVE[key]} {self._key(1) if counted else ''} {unit}"
                self.terms.append(Word(name, self._text(2 + counted), value=True, when=True))
                return 2 + counted
        if (
            self.keys[self.at : self.at + 4 : 3] == ["on", "basis"]
            and self._key(2) in english.GRAINS
        ):
            grain = Word(english.base(english.GRAINS[self.keys[self.at + 2]]), self._text(4))
            return self._add(4, Sign(Mark.BY, ""), grain)
        # "Monthly revenue" is by month; "average monthly revenue" and "on monthly plans" are not.
        opens = self._last is None or (len(self.terms) == 1 and _is(self._last, Mark.SUM))
        closes = self._key(1) in (None, ".", "?", ",", "in", "for") and isinstance(self._last, Word)
        if key in english.GRAINS and (opens or closes):
            grain = Word(english.base(english.GRAINS[key]), self._text(1))
            self.terms[0:0] = [Sign(Mark.BY, ""), grain, Sign(Link.STOP, "")]
            return 1
        return 0

    def _or_equal(self) -> int:
        """ "3 or more" is "at least 3"."""
        key, length = self._key(0), 2
        mark = english.OR_EQUAL.get(self._key(1) or "") if key == "or" else None
        if key == "+" and self.tokens[self.at - 1].end == self.tokens[self.at].start:
            mark, length = Mark.AT_LEAST if self.tokens[self.at - 1].kind != "word" else None, 1
        if not (mark and self._after_value) or self._key(length) == "than":
            return 0
        self.terms.insert(-1, Sign(mark, self._text(length)))
        return length

    def _owner(self) -> int:
        """ "Customers' orders" are "customer orders"."""
        if self._key(0) in ("'s", "'") and isinstance(self._last, Word):
            if self._key(-2) == "each":
                self.terms[-2] = Sign(Mark.BY, "for each")
                return self._add(1, Sign(Link.AND, ""))
            self.terms[-1] = self._last._replace(plural=False)
            return 1
        return 0

    def _idiom(self) -> int:
        key, after, last = self.keys[self.at], self._key(1), self._last
        if key == "order" and after == "by" and _is(last, Link.STOP, Link.AND):
            return self._add(2, Sign(Mark.SORT, self._text(2)))
        if key == "a" and after == "single" and _is(last, *english.COMPARISONS):
            return self._add(2, Word("1", self._text(2), value=True, number=True))
        if key in english.NAMING and self._before_value and last:
            return self._add(1, Sign(Link.WITH, ""), Word(english.NAME, self._text(1)))
        if key in english.HOLDING and after in ("the", "a", "an", "any") and last:
            return self._add(1, Sign(Link.WITH, self._text(1)))
        # "Used by a customer" groups nothing, and "units sold by customer" does.
        if key == "by" and after in ("a", "an", "any", "the", "more", "most") and _is_verb(last):
            return self._add(1, Sign(Link.IN, self._text(1)))
        if key in ("for", "of") and after == "different" and self._has(*english.AGGREGATES):
            return 0 if _is(last, Mark.SUM) else self._add(2, Sign(Mark.BY, self._text(2)))
        if key in english.MEASURED and after == "than":
            measure, mark = english.MEASURED[key]
            named = Word(english.base(measure), self._text(1))
            return self._add(2, Sign(Link.WITH, ""), named, Sign(mark, self._text(2)))
        if key == "than" and (place := self._comparative) is not None:
            word = self.terms.pop(place)
            return self._add(1, Sign(english.COMPARATIVES[word.text.lower()], f"{word.text} than"))
        return 0

    def _padding(self) -> int:
        key, after, last = self.keys[self.at], self._key(1), self._last
        if key == "did" and after == "we" and self._key(2) in english.EARNING:
            return 3 * (self._key(-1) in english.SUMMED)
        return int(
            (key == "break" and not last and "down" in self.keys)
            or (key == "breakdown" and bool(last) and after in (None, "?", "."))
            or (key == "year" and bool(re.fullmatch(r"(19|20)\d\d", after or "")))
            or (key == "it" and bool(last) and after in ("has", "have"))
            or (key == "it" and _is(last, Link.IN, Link.BE) and after in (None, "?", "."))
            or (self._text(1) == "one" and self._key(-1) == "each")
            or (key == "those" and bool(last) and after in ("that", "who", "which", "whose"))
        )

    @property
    def _comparative(self) -> int | None:
        """The place of "higher" in "a higher price than"."""
        for place in range(len(self.terms) - 2, -1, -1):
            if not isinstance(self.terms[place], Word):
                break
            if self.terms[place].text.lower() in english.COMPARATIVES:
                return place
        return None

    def _has(self, *marks: Mark) -> bool:
        return any(_is(term, *marks) for term in self.terms)

    def _add(self, length: int, *terms: Term) -> int:
        self.terms += terms
        return length

    @property
    def _after_value(self) -> bool:
        return isinstance(self._last, Word) and self._last.value

    @property
    def _before_value(self) -> bool:
        return any(
            token.quote is not None or token.kind == "slot" or token.text[0].isupper()
            for token in self.tokens[self.at + 1 : self.at + 2]
        )

    def _sign(self) -> int:
        if self.keys[self.at] not in _FIRST_WORDS:
            return 0
        for length in range(min(_LONGEST_PHRASE, len(self.keys) - self.at), 0, -1):
            meaning = english.PHRASES.get(tuple(self.keys[self.at : self.at + length]))
            if meaning is not None and not self._is_content(length):
                if meaning != (Mark.ALL,) or not self._all_is_idle():
                    self.terms.extend(Sign(part, self._text(length)) for part in meaning)
                return length
        return 0

    def _is_content(self, length: int) -> bool:
        """Whether words that are usually grammar are meant in their full sense here."""
        key, after, last = self.keys[self.at], self._key(length), self._last
        if key in ("who", "whom", "whose", "where"):
            return last is None or _is(last, Link.STOP)
        if key == "a" and length == 1:
            return isinstance(last, Word) and after in (None, ".", "?", ",", "by", "in", "and")
        # "The phone number of", "different from", "orders down by".
        if key in ("number", "numbers"):
            return isinstance(last, Word) and not last.verb
        # "All but Spain" and "!Spain" leave it out.
        if key == "but":
            return after not in english.NEGATIONS | english.BEING | english.DOING | {"with"}
        if key == "!" and after is not None:
            following = self.tokens[self.at + 1]
            return following.kind != "symbol" and following.start == self.tokens[self.at].end
        # "Were ever active" takes in those that no longer are.
        if key == "ever":
            return self._key(-1) in english.BEING or after in english.BEING
        # "Is Kim a manager?" wants a yes or a no.
        if self.at == 0 and key in english.BEING:
            return after != "there"
        if key == "down":
            return "break" not in self.keys
        return key == "different" and after in ("from", "to", "than")

    def _all_is_idle(self) -> bool:
        """ "Show all orders" and "for all orders" say nothing that "bought all products" does."""
        if self._has(Mark.NOT):
            return False
        if self._last is None or _is(self._last, Link.STOP, Link.AND, *english.AGGREGATES):
            return True
        idle_after = ("of", "for", "across", "among") if self._key(0) == "all" else ("of",)
        return self._key(-1) in idle_after

    def _word(self) -> int:
        token, last = self.tokens[self.at], self._last
        if token.is_slot or token.kind == "number":
            key = slot_key(token.key) if token.is_slot else token.key
            number = token.kind in ("number", "amount")
            word = Word(key, token.text, value=True, when=token.kind == "when", number=number)
        else:
            inside = self.at > 0 and self.tokens[self.at - 1].key not in (".", "?", "!")
            named = token.quote is not None or (self.cased and inside and token.text.istitle())
            acting = token.key.endswith("ing") and (
                (isinstance(last, Word) and last.plural) or token.key == "selling"
            )
            word = Word(
                english.base(token.key, verb=acting),
                token.text,
                value=named,
                plural=english.is_plural(token.key),
                verb=not named and (acting or english.is_past(token.key)),
            )
        self.terms.append(word)
        return 1
