"""Building HTML in which everything is text unless it was built here."""

from __future__ import annotations

import html
import re
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Literal

from oxy_nb.cli.text import printable

_VOID = frozenset({"br", "img"})
_PROSE_TAGS = {
    *("p", "br", "hr", "em", "strong", "s", "code", "pre", "blockquote", "a", "ul", "ol", "li"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "table", "thead", "tbody", "tr", "th", "td"),
}
# Longer source is shown without colours, which would take seconds.
MAX_HIGHLIGHTED = 20_000


class Html(str):
    """Markup that is safe to show."""

    __slots__ = ()


Content = str | Literal[False] | None | Iterable["Content"]


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}… ({len(text) - limit:,} more)"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def join(*contents: Content) -> Html:
    """Escape text, flatten lists, and drop what is empty."""
    pieces: list[str] = []
    for content in contents:
        if isinstance(content, Html):
            pieces.append(content)
        elif isinstance(content, str):
            pieces.append(_no_maths(html.escape(printable(content), quote=False)))
        elif content:
            pieces.append(join(*content))
    return Html("".join(pieces))


def tag(selector: str, /, *contents: Content, **attributes: object) -> Html:
    """`tag("p.note", text)` is a paragraph of the class `oxy-note`."""
    name, *classes = selector.split(".")
    opening = name + (f' class="oxy-{" oxy-".join(classes)}"' if classes else "")
    for key, value in attributes.items():
        if value is not None:
            opening += f' {key.replace("_", "-")}="{html.escape(printable(str(value)))}"'
    return Html(f"<{opening}>" if name in _VOID else f"<{opening}>{join(*contents)}</{name}>")


def between(separator: str, contents: Iterable[Content]) -> Html:
    return Html(join(separator).join(filter(None, map(join, contents))))


def spaced(contents: Iterable[Content]) -> Html:
    """Items that the styles set apart, and a dot where there are no styles."""
    return between(tag("span.separator", " · "), contents)


def fold(title: Content, *contents: Content, open: bool = False) -> Html:
    body = tag("div.folded", *contents)
    return tag("details", tag("summary", title), body, open="" if open else None)


def framed(*contents: Content) -> Html:
    """The outer element, whose classes keep MathJax 2 and later versions out."""
    return Html(f'<div class="oxy tex2jax_ignore mathjax_ignore">{join(*contents)}</div>')


@cache
def stylesheet(name: str) -> Html:
    css = (Path(__file__).parent / name).read_text(encoding="utf-8")
    css = re.sub(r"\s+", " ", re.sub(r"/\*.*?\*/", "", css, flags=re.DOTALL))
    return Html(f"<style>{re.sub(r' ?([{};,]) ?', lambda found: found[1], css).strip()}</style>")


def prose(markdown: str) -> Html:
    """Markdown with no HTML of its own and no image."""
    import nh3

    rendered = _markdown().render(printable(markdown))
    attributes = {"a": {"href"}, "ol": {"start"}}
    clean = nh3.clean(rendered, _PROSE_TAGS, attributes=attributes, url_schemes={"http", "https"})
    return tag("div.prose", Html(re.sub(r">[^<]+", lambda text: _no_maths(text[0]), clean)))


def code(source: str, language: str = "text") -> Html:
    if language == "text" or len(source) > MAX_HIGHLIGHTED:
        return tag("pre.code", source.strip("\n"))
    return _highlighted(source.strip("\n"), language)


@lru_cache(maxsize=64)
def _highlighted(source: str, language: str) -> Html:
    from pygments.lexers import get_lexer_by_name
    from pygments.token import Token

    colours: dict[Any, str] = {
        Token.Keyword: "span.keyword",
        Token.Name.Tag: "span.keyword",
        Token.Literal.String: "span.string",
        Token.Literal.Number: "span.number",
        Token.Comment: "span.comment",
        Token.Generic.Inserted: "ins",
        Token.Generic.Deleted: "del",
    }
    pieces: list[Content] = []
    for token, text in get_lexer_by_name(language, ensurenl=language == "diff").get_tokens(source):
        selector = next((name for kind, name in colours.items() if token in kind), None)
        pieces.append(tag(selector, text) if selector else text)
    return tag("pre.code", pieces)


def _no_maths(escaped: str) -> str:
    # Where our classes are stripped: MathJax pairs no delimiters across elements.
    return escaped.replace("$", "<span>$</span>")


@cache
def _markdown() -> Any:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable("table")
    parser.add_render_rule("image", lambda _, tokens, at, *rest: html.escape(tokens[at].content))
    return parser
