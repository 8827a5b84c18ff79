"""Who does what to whom, where the same words say it either way."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from oxy_nb.routing.guard import english
from oxy_nb.routing.guard.tokens import Token, Tokens

_ASKING = ("which", "what", "how")
_ADVERBS = english.NEGATIONS | {"ever", "also", "only"}


def swapped_roles(one: Tokens, other: Tokens) -> Iterator[str]:
    ours, theirs = _voices(one), _voices(other)
    for key, (voices, text) in ours.items():
        if key in theirs and voices.isdisjoint(theirs[key][0]):
            yield text
    # "The manager Kim" is not "Kim's manager".
    for first, second in ((one, other), (other, one)):
        owned = set(_owned(second))
        for noun, name in pairwise(first):
            if _is_name(name) and (english.base(noun.key), name.key) in owned:
                yield noun.text


def _voices(tokens: Tokens) -> dict[str, tuple[set[str], str]]:
    """For each verb that shows it, whether it is as in "who called" or "who were called"."""
    voices: dict[str, tuple[set[str], str]] = {}
    words = [token for token in tokens if token.key not in _ADVERBS]
    # In "Which patients called?", nothing else can be the verb.
    main = bool(words) and words[0].key in _ASKING
    main &= (english.BEING | english.DOING).isdisjoint(token.key for token in words[1:])
    for before, token in pairwise(words):
        past = english.is_past(token.key)
        if before.key in english.BEING:
            voice = "passive" if past else None
        else:
            acts = before.key in english.DOING or (main and past and english.is_plural(before.key))
            # "Which cancelled orders" has no verb yet.
            voice = "active" if acts and (before is not words[0] or before.key == "who") else None
        if voice:
            voices.setdefault(english.base(token.key), (set(), token.text))[0].add(voice)
    return voices


def _is_name(token: Token) -> bool:
    return token.kind == "slot" or token.quote is not None or token.text.istitle()


def _owned(tokens: Tokens) -> Iterator[tuple[str, str]]:
    """Each noun with the name of its owner. "The city of Rome" and "a grade of B" have none."""
    for index, (first, joint, last) in enumerate(zip(tokens, tokens[1:], tokens[2:], strict=False)):
        if joint.key == "'s" and _is_name(first):
            yield english.base(last.key), first.key
        labels = first.key in english.PLACES or (index and tokens[index - 1].key in ("a", "an"))
        if joint.key == "of" and _is_name(last) and not labels:
            yield english.base(first.key), last.key
