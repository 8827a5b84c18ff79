"""Turns of phrase that English has for one thing, each put in the form that the guard reads."""

from __future__ import annotations

import re
from functools import cache, lru_cache

from oxy_nb.routing.guard import english
from oxy_nb.routing.guard.tokens import Token, Tokens

# The rules see words with a space after each, "#3" for a number, and "@3" for any other value.
_NUMBER, _VALUE = r"#\d+ ", r"@\d+ "
_END = r"(?=[.?] |$)"
_GRAMMAR = "|".join(sorted(word for word in english.FUNCTION_WORDS if word.isalpha()))
_NOUN = rf"(?!(?:{_GRAMMAR}) |[a-z]+(?:ed|ing) )[a-z]+ "
_NOUNS = rf"(?:{_NOUN}(?<!s ))?{_NOUN}(?=(?:{_GRAMMAR}) |[.?,] |$)"
_PLURAL = rf"(?=[a-z]+s ){_NOUN}"
_BOUND = r"(?:more than |less than |over |under |above |below |at least |at most )"
_COMMON = r"most (?:common|frequent) "
_AMONG = r"(?:of|among|across|for) (?:all )?(?:the )?"
_SIZES = {
    "oldest": "highest age",
    "youngest": "lowest age",
    "heaviest": "highest weight",
    "lightest": "lowest weight",
    "tallest": "highest height",
    "most expensive": "highest price",
    "(?:cheapest|least expensive)": "lowest price",
}

_RULES = {
    rf"(?:in (?:the|our) (?:database|dataset)|on record|as well) {_END}": "",
    rf"(?:combined|in all) {_END}": "in total ",
    r"^(?:do you know|i wonder|i was wondering) ": "",
    r"^how much (?=(?:is|was) the (?:average|mean|total) )": "what ",
    rf"^(.*(?:how many|number of) .*[.?] .*)and the (?:count|number) {_END}": r"\1",
    rf"^(.* each .* and .*)(?:in|for|of) each {_END}": r"\1",
    r"(?:details|information|info) (?:about|on|of) ": "information of ",
    r"most recent ": "latest ",
    r"most (?:often|frequently) ": "most commonly ",
    r"exceeds? ": "is over ",
    r"alphabetic ": "alphabetical ",
    rf"(?:(?:that|which) )?contain(?:s|ing)? (?:the (?:substring|string|text) )?(?={_VALUE})": (
        "containing "
    ),
    r"^((?:.* )?(?:top|bottom) .*)(?:ranked by|in terms of|based on) ": r"\1by ",
    r"(?:listed|arranged|ranked) (?=in \w+ order |by .*(?:ascending|descending) )": "sorted ",
    r"^sort ((?:(?!by ).)*)by ": r"\1sorted by ",
    rf"in the range (?:of )?({_NUMBER})to ": r"between \1and ",
    rf"((?:with|has|have) )({_NUMBER})to (?={_NUMBER})": r"\1between \2and ",
    r"^how old (?:is|are) ": "the age of ",
    rf"(?:(?:is|are) )?({_BOUND}?{_NUMBER})years old ": r"with age \1",
    rf"({_BOUND})(?:the age of|age) (?={_NUMBER})": r"with age \1",
    r"(?:(?:sorted|ordered) )?(?:by age )?from (?:the )?old(?:est)? to (?:the )?young(?:est)? ": (
        "in descending order of age "
    ),
    r"(?:(?:sorted|ordered) )?(?:by age )?from (?:the )?young(?:est)? to (?:the )?old(?:est)? ": (
        "in ascending order of age "
    ),
    **{rf"(?:is|are) (?:the )?{w} {_END}": f"with the {m} " for w, m in _SIZES.items()},
    **{rf"{w} ({_NOUNS})": rf"\1with the {m} " for w, m in _SIZES.items()},
    rf"{_COMMON}({_NOUNS}){_AMONG}({_PLURAL}){_END}": r"\1with the most \2",
    rf"is (?:the )?{_COMMON}{_AMONG}({_PLURAL}){_END}": r"has the most \1",
}


@cache
def _patterns() -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(rf"(?<!\S){pattern}"), form) for pattern, form in _RULES.items()]


@lru_cache(maxsize=8192)
def paraphrased(tokens: Tokens) -> Tokens:
    text = before = "".join(
        f"{_spelled(token, index)} "
        for index, token in enumerate(tokens)
        if not (token.text == "one" and tokens[index - 1].key == "each")
    )
    for pattern, form in _patterns():
        text = pattern.sub(form, text)
    # New words have no place in the text, which "!late" needs.
    if text == before or any(token.key == "!" for token in tokens[:-1]):
        return tokens
    return tuple(
        tokens[int(word[1:])] if word[1:].isdigit() else Token(word, word, at, at, "word")
        for at, word in enumerate(text.split())
    )


def _spelled(token: Token, index: int) -> str:
    if token.kind in ("number", "amount") and token.quote is None:
        return f"#{index}"
    plain = token.text.islower() or (index == 0 and token.text.istitle())
    word = token.kind == "word" and plain and token.key.isalpha()
    return token.key if token.quote is None and (word or token.key in ".?,") else f"@{index}"


def with_least_count(tokens: Tokens, least: int) -> Tokens:
    """Where a query counts, "more than 1" is "at least 2"."""
    places = [index for index, token in enumerate(tokens) if token.kind == "number"]
    if len(places) != 1 or tokens[at := places[0]].key != str(least - 1):
        return tokens
    keys = [token.key for token in tokens[:at]]
    if keys[-2:] != ["more", "than"] or keys[-3:-2] in (["no"], ["not"]):
        return tokens
    words = zip(tokens[at - 2 : at + 1], ("at", "least", str(least)), strict=True)
    return (*tokens[: at - 2], *(t._replace(key=k, text=k) for t, k in words), *tokens[at + 1 :])
