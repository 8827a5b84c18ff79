"""Questions that mean more than their words, and so need an agent that sees the conversation."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence

from oxy_nb.run import Turn

_FOLLOW_UP = re.compile(
    r"""
    ^\W*(?:(?:ok|okay|thanks|great|good|hmm|so|please)\W+)*
        (?:and|but|or|also|now|then|instead|only|just|same|plus|no|actually|except|excluding
          |without|why\W*$|(?:what|how)\ (?:about|if)|(?:by|per|for|in)(?:\ \w+){1,2}\W*$)\b
    | \b(?:those|these|them|they|instead|again|as\ well|likewise|ditto)\b
    | \btoo\W*$
    | \b(?:the\ same|same\ (?:for|but|thing|as|with|in|by)|the\ (?:rest|others|former|latter))\b
    | \b(?:the|as|from)\ (?:above|earlier)\b(?!\W+average) | \bas\ before\b
    | \b(?:previous|last|earlier)\ (?:one|result|answer|query|question|table|list|chart)s?\b
    | \bwhich\ ones?\b
    | \bthis\b(?!\ (?:day|week|month|quarter|year)\b)
    | (?:^|\b(?:of|for|in|by|from|to|on|with|at|is|was|does|did|break|split|sort|show|plot|chart
            |filter|group|compare|explain|do|make)\ )(?:that|(?-i:it))\b
    | \b(?:that|(?-i:it))\W*$
    """,
    re.IGNORECASE | re.VERBOSE,
)
# These point back only if the question has named nobody yet.
_PRONOUN = re.compile(
    r"^\W*(?:(?:what|which|who|how|many|much|is|are|was|were|show|list|me|give|all)\W+)*"
    r"(?:their|its|his|her)\b|\b(?:did|does|has|is|was) s?he\b",
    re.IGNORECASE,
)
_LASTING = re.compile(
    r"""
    \b(?:from\ (?:now|here|this\ point)|going\ forwards?|henceforth|hereafter|for\ now
      |until\ (?:further\ notice|i\ )|unless\ i\ |by\ default|in\ (?:the\ )?future\b(?=\W*(?:$|,))
      |for\ the\ rest\ of\ (?:this|the|our)\ (?!day|week|month|quarter|year)
      |(?:this|our|the\ whole)\ (?:conversation|session|chat|notebook|analysis)
      |(?:all|every|any|following|future|later|next|subsequent|further)\ (?:of\ )?(?:my\ |your\ )?
        (?:\w+\ )?(?:question|answer|quer(?:y|ie))s?
      |when(?:ever)?\ (?:i|we)\ (?:say|ask|write|mention|talk)|(?:i|we)\ mean\b|keep\ in\ mind
      |(?:i|we)(?:'m|'re|\ am|\ are)?\ (?:only|just)\ (?:care|want|need|interested|look)
      |(?:i|we)\ (?:care|(?:do\ not|don't)\ (?:care|want|count))|(?:should|must)\ (?:always|never|not|be|only|exclude|include))
    """,
    re.IGNORECASE | re.VERBOSE,
)
_INSTRUCTION = re.compile(
    r"""
    (?:^|[.!?;:,\n])\W*(?:(?:please|and|also|but|ok|okay|now|let's|lets|let\ us|we|you)\W+)*
    (?:always|never|remember|assume|note|ignore|exclude|omit|skip|disregard|leave\ out|treat|define
      |focus|stick|restrict|pretend|suppose|consider|use|do\ not|don't|filter\ out|limit\ everything
      |only\ (?:use|include|count|consider|look))\b
    | ^\W*(?:\w+\W+){1,2}only\W*$ | ^[^?]*\b(?:means|is\ defined\ as)\b[^?]*$
    """,
    re.IGNORECASE | re.VERBOSE,
)


def points_back(question: str) -> str | None:
    """The words by which a question leans on an earlier one."""
    found = _FOLLOW_UP.search(question) or _PRONOUN.search(question)
    return found[0].strip(" \t\n.,?!") if found else None


def sets_condition(question: str) -> bool:
    """Whether a turn gives an instruction that later questions are meant to follow."""
    question = question.replace("’", "'")
    return bool(_LASTING.search(question) or _INSTRUCTION.search(question))


def needs_context(question: str, history: Sequence[Turn], frames: Collection[str]) -> str | None:
    """Why only an agent can take this question; `None` if it stands alone."""
    if frames:
        return f"The question comes with data ({', '.join(frames)}) that only an agent can see."
    for turn in history:
        if sets_condition(turn.question):
            return f'An earlier turn sets a condition: "{turn.question[:120]}".'
    if history and (words := points_back(question)):
        return f'The question follows up on an earlier one ("{words}").'
    return None
