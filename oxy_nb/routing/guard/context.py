"""Questions that mean more than their words, and so need an agent that sees the conversation."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from oxy_nb.routing.guard import english
from oxy_nb.run import Turn

_FOLLOW_UP = re.compile(
    r"""
    ^\W*(?:(?:ok|okay|thanks|great|good|hmm|so|please)\W+)*
        (?:(?:and|but|or|also|now|then|only|just|same|plus|actually|except|excluding|without
            |(?:what|how)\ (?:about|if)|the\ same)\b
          |no,|(?:why|again|(?:by|per|for|in)(?:\ \w+){1,2})\W*$)
    | \b(?:these|those(?!\ (?:who|that|with|whose)\b)|instead(?!\ of)|likewise|ditto)\b
    | \b(?:too|as\ well|(?<!is\ )(?<!are\ )(?<!was\ )(?<!were\ )there|that|(?-i:it))\W*$
    | \b(?:(?:for|do|show)\ the\ same|same\ (?:for|but|thing)|the\ (?:others|former|latter))\b
    | \b(?:(?:the|as|from)\ (?:above(?!\W+average)|earlier)|as\ before|which\ ones?)\b
    | \b(?:previous|last|earlier)\ (?:one|result|answer|query|question|table|list|chart)s?\b
    | \bthis\b(?!\ (?:day|week|month|quarter|year)\b)
    | (?:^|\b(?:of|for|in|by|from|to|on|with|at|is|was|does|did|break|split|sort|show|plot|chart
            |filter|group|compare|explain|do|make)\ )(?:that|(?-i:it))\b
    """,
    re.IGNORECASE | re.VERBOSE,
)
_PRONOUN = re.compile(r"\b(?:they|them|their|its|he|she|his|her)\b", re.IGNORECASE)
# What a pronoun could refer to within its own question: a plural, or "which customer".
_NAMED = re.compile(r"\b(?!does|was|has|this)[a-z]{2,}s\b|\b(?:which|each|the) \w+", re.IGNORECASE)
_LASTING = re.compile(
    r"""
    \b(?:from\ (?:now|here|this\ point)|going\ forwards?|henceforth|hereafter|for\ now
      |until\ (?:further\ notice|i\ )|unless\ i\ |by\ default|in\ (?:the\ )?future,
      |for\ the\ rest\ of\ (?:this|the|our)\ (?!day|week|month|quarter|year)
      |(?:this|our|the\ whole)\ (?:conversation|session|chat|notebook|analysis)
      |(?:all|every|any|following|future|later|next|subsequent|further)\ (?:of\ )?(?:my\ |your\ )?
        (?:question|answer|quer(?:y|ie))s?
      |(?:everything|all|what)\ (?:that\ follows|follows|below|i\ ask)|keep\ in\ mind
      |when(?:ever)?\ (?:i|we)\ (?:say|ask|write|mention|talk)|(?:i|we)\ (?:mean|care)\b
      |(?:i|we)(?:'m|'re|\ am|\ are)?\ (?:only|just)\ (?:care|want|need|interested|look)
      |(?:i|we)\ (?:do\ not|don't)\ (?:care|want|count)
      |(?:should|must)\ (?:always|never|only|exclude|include))
    """,
    re.IGNORECASE | re.VERBOSE,
)
_INSTRUCTION = re.compile(
    r"""
    (?:^|[.!?;\n]|[:,](?=\W*(?:always|never)))\W*
    (?:(?:please|and|also|but|ok|okay|now|let's|lets|let\ us|we|you)\W+)*
    (?:always|never|remember|assume|note|ignore|exclude|omit|skip|disregard|leave\ out|treat|define
      |focus|stick|restrict|pretend|suppose|consider|use|do\ not|don't|filter\ out|limit\ everything
      |only\ (?:use|include|count|consider|look))\b(?!\ (?:of|by|per)\b)
    | ^\W*(?:\w+\W+){1,2}only\W*$ | ^[^?]*\b(?:means|is\ defined\ as)\b[^?]*$
    """,
    re.IGNORECASE | re.VERBOSE,
)


def points_back(question: str) -> str | None:
    """The words by which a question leans on an earlier one."""
    if found := _FOLLOW_UP.search(question):
        return found[0].strip(" \t\n.,?!")
    pronoun = _PRONOUN.search(question)
    if pronoun is None:
        return None
    before = question[: pronoun.start()]
    # In "revenue of their orders", what is named before "of" is not who is meant.
    owner = re.search(
        r"(?i)\b(?:of|for|by|from|to|among) $|^\W*(?:how many|which|what) \w+ (?:do|did|does) $",
        before,
    )
    return None if _NAMED.search(before) and not owner else pronoun[0]


def sets_condition(question: str) -> bool:
    """Whether a turn gives an instruction that later questions are meant to follow."""
    question = question.replace("’", "'")
    return bool(_LASTING.search(question) or _INSTRUCTION.search(question))


def _may_instruct(turn: Turn) -> bool:
    """In a language that we cannot read, a remark that ran no query may be an instruction."""
    if turn.sql or re.search("[?？؟]", turn.question):
        return False
    return english.is_foreign(set(re.findall(r"[^\W\d_]+", turn.question.lower())))


def needs_context(question: str, history: Sequence[Turn], frames: Collection[str]) -> str | None:
    """Why only an agent can take this question; `None` if it stands alone."""
    if frames:
        return f"The question comes with data ({', '.join(frames)}) that only an agent can see."
    for turn in history:
        if sets_condition(turn.question) or _may_instruct(turn):
            return f'An earlier turn sets a condition: "{turn.question[:120]}".'
    if history and (words := points_back(question)):
        return f'The question follows up on an earlier one ("{words}").'
    return None
