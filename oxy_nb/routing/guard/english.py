"""The closed classes of English that the guard knows. Every other word must match."""

from __future__ import annotations

import re
from collections.abc import Set
from enum import StrEnum, auto
from functools import lru_cache

import Stemmer


class Link(StrEnum):
    """Joins two phrases. Which link it is matters only for how they hang together."""

    OF = auto()
    IN = auto()
    WITH = auto()
    BE = auto()
    AND = auto()
    BUT = auto()
    OR = auto()
    STOP = auto()


class Mark(StrEnum):
    """Does something to the phrase after it, and needs its twin in the other text."""

    COUNT = auto()
    SUM = auto()
    AVERAGE = auto()
    DISTINCT = auto()
    MAX = auto()
    MIN = auto()
    TOP = auto()
    BOTTOM = auto()
    BY = auto()
    RATIO = auto()
    SORT = auto()
    ASCENDING = auto()
    DESCENDING = auto()
    ALPHABETICAL = auto()
    NOT = auto()
    ALL = auto()
    OVER = auto()
    UNDER = auto()
    AT_LEAST = auto()
    AT_MOST = auto()
    THAN = auto()
    FROM = auto()
    TO = auto()
    BETWEEN = auto()
    BEFORE = auto()
    AFTER = auto()
    SINCE = auto()
    UNTIL = auto()
    VERSUS = auto()
    ONLY = auto()


SUPERLATIVES = frozenset({Mark.MAX, Mark.MIN, Mark.TOP, Mark.BOTTOM})
AGGREGATES = frozenset({Mark.COUNT, Mark.SUM, Mark.AVERAGE, Mark.MAX, Mark.MIN})
COMPARISONS = frozenset({Mark.OVER, Mark.UNDER, Mark.AT_LEAST, Mark.AT_MOST})
PREPOSITIONS = frozenset(
    {Mark.BY, Mark.RATIO, Mark.SORT, Mark.FROM, Mark.TO}
    | {Mark.BETWEEN, Mark.BEFORE, Mark.AFTER, Mark.SINCE, Mark.UNTIL}
)


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


Meaning = tuple[Link | Mark, ...]

_MEANINGS: dict[Meaning, str] = {
    (): "the|a|an|our|any|some|please|also|both|either|their|its|his or her|corresponding"
    "|respective|respectively|thanks|thank you|for me|ever",
    (Link.OF,): "of",
    (Link.IN,): "in|for|on|at|during|across|among|corresponding to|located in|located at|based in"
    "|situated in|involved in|belong to|belongs to|belonging to|associated with",
    (Link.WITH,): "with|has|have|had|having|'ve|that|which|who|whom|whose|where",
    (Link.BE,): "is|are|was|were|be|been|do|does|did|'re|there|we have|:|=|==|equal to|equals"
    "|do we have|did we have|exist|do you have|are listed|are recorded|is listed",
    (Link.AND,): "and|,|&|as well as|along with|together with",
    (Link.BUT,): "but",
    (Link.OR,): "or",
    (Link.STOP,): ".|?|!|;",
    (Mark.COUNT,): "how many|number of|numbers of|count of|counts of|count|counts|# of"
    "|total number of|total count of|count the number of|count the total number of|count how many"
    "|count number of",
    (Mark.SUM,): "total|totals|sum|sum of|total of|in total|overall|how much|altogether"
    "|total amount of",
    (Mark.AVERAGE,): "average|avg|mean|on average",
    (Mark.DISTINCT,): "distinct|different|unique",
    (Mark.MAX,): "max|maximum|highest|largest|biggest|greatest|most"
    "|largest amount of|greatest amount of|most amount of",
    (Mark.MIN,): "min|minimum|lowest|smallest|least|least amount of|smallest amount of",
    (Mark.MIN, Mark.COUNT): "fewest|fewest number of",
    (Mark.TOP,): "top|best",
    (Mark.BOTTOM,): "bottom|worst",
    (Mark.BY,): "by|per|each|for each|for every|in each|of each|from each|by each|grouped by"
    "|group by|broken down by|broken out by|split by|breakdown by|down by|corresponding to each"
    "|correspond to each|for each of the"
    "|belong to each|for each different|of each different|for each distinct|for each unique",
    (
        Mark.SORT,
    ): "sorted by|sort by|ordered by|sort the results by|order the results by|sort them by"
    "|order them by|in order of|in the order of",
    (Mark.ASCENDING,): "ascending|asc|ascending order|in ascending order|from lowest to highest"
    "|from low to high|in increasing order|in an ascending order"
    "|sorted ascending|ordered ascending|sorted in ascending order|ordered in ascending order",
    (Mark.DESCENDING,): "descending|desc|descending order|in descending order"
    "|from highest to lowest|from high to low|in decreasing order"
    "|sorted descending|ordered descending|sorted in descending order|ordered in descending order",
    (Mark.SORT, Mark.ASCENDING): "in ascending order of|in ascending order by"
    "|sorted in ascending order of|sorted in ascending order by|sorted ascending by"
    "|ordered ascending by|in increasing order of|ordered by increasing|sorted by increasing",
    (Mark.SORT, Mark.DESCENDING): "in descending order of|in descending order by"
    "|sorted in descending order of|sorted in descending order by|sorted descending by"
    "|ordered descending by|in decreasing order of|ordered by decreasing|sorted by decreasing",
    (Mark.ALPHABETICAL,): "alphabetically|in alphabetical order|in lexicographical order"
    "|sorted alphabetically|ordered alphabetically|ordered in alphabetical order"
    "|sorted in alphabetical order|in ascending alphabetical order|from a to z",
    (Mark.ALPHABETICAL, Mark.DESCENDING): "in reverse alphabetical order|from z to a"
    "|in reversed alphabetical order|in reverse lexicographical order"
    "|in reversed lexicographical order|in descending alphabetical order",
    (Mark.NOT,): "not|n't|no|never|none of|non|excluding|except|except for|other than|!=|<>|≠"
    "|not equal to|not a single",
    (Link.WITH, Mark.NOT): "without",
    (Mark.ALL,): "all|every|all of",
    (Mark.OVER,): ">|over|above|exceeding|more than|greater than|higher than|larger than"
    "|bigger than",
    (Mark.UNDER,): "<|under|below|less than|fewer than|lower than|smaller than",
    (Mark.AT_LEAST,): ">=|= >|> =|≥|at least|no less than|not less than|no fewer than"
    "|greater than or equal to",
    (Mark.AT_MOST,): "<=|= <|< =|≤|at most|no more than|not more than|less than or equal to",
    (Mark.THAN,): "than",
    (Mark.FROM,): "from",
    (Mark.TO,): "to",
    (Mark.BETWEEN,): "between",
    (Mark.BEFORE,): "before|prior to|earlier than",
    (Mark.AFTER,): "after|later than",
    (Mark.SINCE,): "since",
    (Mark.UNTIL,): "until|till",
    (Mark.VERSUS,): "vs|vs .|versus|compared to|compared with",
    (Mark.ONLY,): "only",
}
PHRASES: dict[tuple[str, ...], Meaning] = {
    tuple(phrase.split()): meaning
    for meaning, phrases in _MEANINGS.items()
    for phrase in phrases.split("|")
}
FUNCTION_WORDS = frozenset(phrase[0] for phrase in PHRASES if len(phrase) == 1)

# Matched against the keys at the start of a clause, each followed by a space. A verb that is also
# a noun ("return rate", "list price") counts as a request only where it cannot be one.
REQUEST = re.compile(
    r"""(?:(?:
        (?:hi|hey|hello)(?:\ ,)?|please|kindly|also|just|(?:can|could|would|will)\ you
      | (?:can|could|may)\ (?:i|we)\ (?:see|get|have)|let\ (?:me|us|'s)\ (?:see|know|have)
      | (?:i|we)\ (?:want|need|would\ like|'d\ like)(?:\ to\ (?:see|know|get))?
      | (?:show|give|tell|get|find|send)\ (?:me|us)|find\ out|show(?!\ (?:of|with|in)\ )
      | give|get|find|fetch|identify|whats|calculate
      | compute(?=\ the\ )|pull\ up|look\ up|list(?!\ price|\ of\ )
      | (?:return|display|report|provide|output|select|name|sort|order)
        (?=\ (?:the|all|a|each|every|our|how)\ )
      | (?:a\ |the\ )?(?:list|breakdown)\ of|break\ down
      | (?:what|which|who)\ (?:is|are|was|were|'s)|what|which
    )\ )+""",
    re.VERBOSE,
)
COMPARATIVES = dict.fromkeys(("greater", "higher", "larger", "bigger"), Mark.OVER)
COMPARATIVES |= dict.fromkeys(("lower", "smaller"), Mark.UNDER)
# Comparatives that name their own measure: "heavier than 5" is "weight over 5".
MEASURED = {
    "heavier": ("weight", Mark.OVER),
    "lighter": ("weight", Mark.UNDER),
    "older": ("age", Mark.OVER),
    "younger": ("age", Mark.UNDER),
    "taller": ("height", Mark.OVER),
    "cheaper": ("price", Mark.UNDER),
}
OR_EQUAL = dict.fromkeys(
    ("more", "greater", "higher", "above", "over"), Mark.AT_LEAST
) | dict.fromkeys(("less", "fewer", "lower", "below", "under"), Mark.AT_MOST)
GRAINS = {
    "hourly": "hour",
    "daily": "day",
    "weekly": "week",
    "monthly": "month",
    "quarterly": "quarter",
    "yearly": "year",
    "annual": "year",
    "annually": "year",
}
RELATIVE = {"last": "last", "previous": "last", "prior": "last", "this": "this", "current": "this"}
RELATIVE |= {"next": "next", "past": "past"}
# Amounts that are sums already, so that "total revenue" is "revenue".
SUMMED = frozenset({"revenue", "revenues", "sales", "profit", "spend", "spending", "turnover"})
NAME = "name"
IDENTIFIERS = frozenset({NAME, "id", "code", "title"})
PLACES = frozenset({"country", "city", "region", "state", "continent", "nationality"})
STARTS = frozenset({"start", "from", "begin", "since"})
ENDS = frozenset({"end", "to", "until", "stop"})
DIRECTIONS = (
    STARTS | ENDS | {"origin", "source", "destination", "dest", "target", "ship", "shipping"}
)
BEING = _words("is are was were be been being 're")
DOING = _words("who that which has have had 've do does did")
NEGATIONS = _words("not n't no never without")
NAMING = frozenset({"named", "called", "titled"})
HOLDING = frozenset({"contain", "contains", "containing", "include", "includes"})
EARNING = frozenset({"make", "earn", "generate", "get"})
# Words of ours that are also words of other languages, and so prove little.
_SHARED = _words(
    "a an in on at of to do no non or is are was were be has had also per total all for but min "
    "max sum over under some till top mean desc asc vs versus"
)
_ENGLISH = FUNCTION_WORDS.union(GRAINS, RELATIVE, SUMMED, _words("what how show list")) - _SHARED
_FOREIGN = _words(
    "de la el los las del con sin por para y o e em com le les des du un une et ou par pour avec "
    "sans il di che da der die das den dem ein eine und oder mit ohne nach pro von im zu het een "
    "van en op voor og af av och med fra til z w na po dla solo seulement nur ab alleen"
)

_PAST = {"sold": "sell", "bought": "buy", "paid": "pay", "made": "make", "spent": "spend"}
_PAST |= {"sent": "send", "taught": "teach", "won": "win", "written": "write", "held": "hold"}
_PLURALS = {"people": "person", "children": "child", "men": "man", "women": "woman"}
_SAME = {"%": "percent", "percentage": "percent", "info": "information"}
_SAME |= {"frequent": "common", "kind": "type", "kinds": "type", "identifier": "id"}
_INFLECTION = re.compile(r"(?:e?s|.?ed|e|d|y|ies)$")
_NO_SUPERLATIVE = re.compile(r"^.{0,2}est$|(?:quest|interest|forest|harvest|contest|invest|west)$")
_NO_PLURAL = re.compile(r"(?:ss|us|is|^news|^.{1,2})$")


def is_english(words: Set[str]) -> bool:
    if not _ENGLISH.isdisjoint(words):
        return True
    plain = _FOREIGN.isdisjoint(words) and all(word.isascii() for word in words)
    return plain and not _SHARED.isdisjoint(words)


def is_foreign(words: Set[str]) -> bool:
    """Some texts, such as "invoice 17", are neither this nor `is_english`."""
    signs = not _FOREIGN.isdisjoint(words) or not all(word.isascii() for word in words)
    return signs and not is_english(words)


def is_plural(word: str) -> bool:
    return word in _PLURALS or (word.endswith("s") and not _NO_PLURAL.search(word))


def is_superlative(word: str) -> bool:
    """Of an adjective that names its own measure: "longest", "latest"."""
    return word.endswith("est") and not _NO_SUPERLATIVE.search(word)


def is_past(word: str) -> bool:
    return word in _PAST or (len(word) > 3 and word.endswith("ed") and not word.endswith("eed"))


@lru_cache(maxsize=16384)
def base(word: str, *, verb: bool = False) -> str:
    """One key for the inflections of a word.

    A stem alone would also join "product" to "production" and "book" to "booking", so whatever the
    stemmer cut is put back unless it is an inflection. "-ing" is one only for a `verb`.
    """
    word = _PAST.get(word) or _PLURALS.get(word) or _SAME.get(word) or word
    if not word.isalpha() or not word.isascii():
        return word
    # A stemmer must not be shared between threads.
    stem: str = Stemmer.Stemmer("english", 0).stemWord(word)
    if verb:
        return stem
    # It also leaves the plural of an abbreviation ("kpis", "skus") as it is.
    if stem == word and len(word) == 4 and re.fullmatch(r"[^aeiou]{2}[iu]s", word):
        return word[:-1]
    if word.endswith(("ing", "ings")):
        return word.removesuffix("s")
    cut = word[len(stem) :]
    return stem + _INFLECTION.sub("", cut)
