"""Text for participants: placeholders such as {YA}, and Markdown."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

PLACEHOLDER = re.compile(r"\{([^\W\d]\w*(?:\.\w+)?)\}")
MAX_BRACKETS = 2000  # in one text. Each opening bracket starts a search for a link
# HTML is disabled, so tags in a study's text are escaped. The time for each bracket grows with maxNesting.
_MARKDOWN = MarkdownIt("js-default", {"maxNesting": 20})


def substitute_placeholders(text: str, values: Mapping[str, object]) -> str:
    return PLACEHOLDER.sub(lambda match: str(values.get(match[1], match[0])), text)


def capitalize_sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


def exceeds_bracket_limit(markdown: str) -> bool:
    return markdown.count("[") > MAX_BRACKETS


def parse_markdown(markdown: str) -> tuple[list[Token], list[dict[str, Any]]]:
    """Return the block tokens and the link reference definitions."""
    environment: dict[str, Any] = {}
    return _MARKDOWN.parse(markdown, environment), list(environment.get("references", {}).values())


def find_images(markdown: str) -> Iterator[tuple[str, str]]:
    """Yield the path and the alt text of each image in `markdown`."""
    for token in _iterate_inline_tokens(_MARKDOWN.parse(markdown)) if "![" in markdown else ():
        if token.type == "image":
            yield unquote(str(token.attrs["src"])), token.content


@lru_cache(maxsize=4096)
def to_html(markdown: str, image_url: Callable[[str], str]) -> str:
    tokens = _MARKDOWN.parse(markdown)
    for token in tokens:
        # The page title is the only h1.
        if token.tag == "h1":
            token.tag = "h2"
    for token in _iterate_inline_tokens(tokens):
        if token.type == "image":
            token.attrs["src"] = image_url(unquote(str(token.attrs["src"])))
        elif token.type == "link_open":
            token.attrs |= {"target": "_blank", "rel": "noreferrer"}
    return _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})


def _iterate_inline_tokens(tokens: list[Token]) -> Iterator[Token]:
    return (child for token in tokens for child in token.children or ())
