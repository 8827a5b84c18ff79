"""A `.sql` file and its `oxy:` header."""

from __future__ import annotations

import re
import textwrap
from dataclasses import dataclass

from pydantic import Field, field_validator

from oxy_nb.config.embedding import Retrieval
from oxy_nb.config.section import Document, Strings
from oxy_nb.config.variables import Variable
from oxy_nb.config.yaml_source import parse_yaml

HEADER_VERSION = 1

_COMMENT = re.compile(r"^[ \t]*/\*(.*?)\*/", re.MULTILINE | re.DOTALL)
_MARGIN = re.compile(r"^ ?\*+", re.MULTILINE)
_OXY_KEY = re.compile(r"^\s*oxy\s*:", re.MULTILINE)

# A line that is a whole question, and not the end of a wrapped one.
_QUESTION_LINE = re.compile(r"(?:\A|(?<=[.?:]\n)|(?<=\n\n)) *(?:[-*] +|(?=[A-Z]))(.+\?) *$", re.M)


class QueryHeader(Document):
    version: int = HEADER_VERSION
    database: str | None = None
    description: str = ""
    embed: Strings = Field(default_factory=list)
    retrieval: Retrieval | None = None
    variables: dict[str, Variable] = Field(default_factory=dict)

    @field_validator("version")
    @classmethod
    def _readable(cls, version: int) -> int:
        if version > HEADER_VERSION:
            raise ValueError("a newer oxy-nb saved this query; upgrade to run it")
        return version

    @property
    def examples(self) -> list[str]:
        """The questions that the query answers. A block of text may list several."""
        texts = (self.retrieval and self.retrieval.include) or self.embed
        blocks = [text for text in texts if "\n" in text.strip()]
        return texts + [question for text in blocks for question in _QUESTION_LINE.findall(text)]

    @property
    def exclusions(self) -> list[str]:
        return self.retrieval.exclude if self.retrieval else []


@dataclass(frozen=True)
class QueryFile:
    file: str
    # Empty if the file has none.
    header: QueryHeader
    # The template without its header, and the line of the file on which it starts.
    sql: str
    first_line: int


def parse_query(text: str, path: str) -> QueryFile:
    source, sql, first_line = None, text, 1
    for comment in _COMMENT.finditer(text):
        body = textwrap.dedent(_MARGIN.sub("", comment[1]))
        if key := _OXY_KEY.search(body):
            # Prose may stand above the key, and need not be YAML.
            line = text.count("\n", 0, comment.start()) + body.count("\n", 0, key.start()) + 1
            source = parse_yaml(body[key.start() :], path, line).get("oxy")
            blank = "\n" * comment[0].count("\n")
            sql = text[: comment.start()] + blank + text[comment.end() :]
            break
    first_line += sql[: len(sql) - len(sql.lstrip())].count("\n")
    return QueryFile(path, QueryHeader.from_source(source, path), sql.strip(), first_line)
