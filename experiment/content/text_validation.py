"""Finds text that participants would see as raw notation: file names, broken Markdown and broken placeholders."""

import re
from collections.abc import Callable, Iterator
from urllib.parse import unquote

from markdown_it.token import Token

from ..errors import format_suggestion
from .markdown import MAX_BRACKETS, PLACEHOLDER, exceeds_bracket_limit, parse_markdown

_FILE_NAME = re.compile(r"[^:\n]{1,200}\.(md|markdown|txt|html?|docx?|odt|rtf|pdf|png|jpe?g|gif|svg|webp)", re.I)
_LINK = re.compile(r"!\[[^\[\]\n]*+\] ?\([^()\n]*+\)?|\[[^\[\]\n]*+\]\([^()\n]*[./][^()\n]*+\)?")
_BOLD = re.compile(r"\*\*\w[^*\n]*+\*\*")
_URL_SCHEME = re.compile(r"[a-z][a-z0-9+-]*+:|//|#", re.IGNORECASE)
_BRACED_NAME = re.compile(r"[{｛]++\s*+([\w.]++)(?:\s*+[}｝]++)?")


def validate_placeholders(text: str, known: set[str]) -> Iterator[str]:
    for name in set(PLACEHOLDER.findall(text)) - known:
        yield f"Cannot fill in {{{name}}}. {format_suggestion(name, sorted(known))}"
    for match in _BRACED_NAME.finditer(text):
        if (name := match[1].rstrip(".")) in known and not PLACEHOLDER.fullmatch(match[0]):
            yield f"'{match[0]}' would be shown with its braces. Write it as {{{name}}}."


def validate_file_names(text: str, is_file: Callable[[str], bool]) -> Iterator[str]:
    name = text.strip()
    if _FILE_NAME.fullmatch(name) and (" " not in name or is_file(name)):
        yield (
            f"Participants would see the words '{name}', and not that file. A step shows a Markdown file with "
            f"'file:' in place of 'text:', and an image is written \"![what it shows](map.png)\"."
        )


def validate_plain_text(text: str) -> Iterator[str]:
    if match := _LINK.search(text) or _BOLD.search(text):
        yield f"'{match[0][:60]}' would be shown as typed, because this setting is not Markdown. Move it to 'text:'."


def validate_markdown(markdown: str) -> Iterator[tuple[int, str]]:
    """Yield the 0-based line index and the message of each mistake."""
    if exceeds_bracket_limit(markdown):
        yield 0, f"This text has {markdown.count('[')} opening brackets. The limit is {MAX_BRACKETS}."
        return
    tokens, references = parse_markdown(markdown)
    destinations: set[object] = set()
    for block in tokens:
        index = block.map[0] if block.map else 0
        if block.type == "code_block":
            yield index, "This indented text would be shown as program code. Remove the spaces or tab before it."
        for token in block.children or ():
            index += token.type in ("softbreak", "hardbreak")
            destinations.add(token.attrs.get("href") or token.attrs.get("src"))
            if message := _describe_inline_error(token):
                yield index, message
    for reference in references:
        if reference["href"] not in destinations:
            yield (
                reference["map"][0],
                "A line like '[name]: word' defines a link in Markdown, and is not shown. Put \\ before its [.",
            )


def _describe_inline_error(token: Token) -> str | None:
    if token.type == "text" and (match := _LINK.search(token.content)):
        return (
            f"'{match[0][:80]}' would be shown as typed. Write it as ![what it shows](map.png), with no space before "
            "the (. A name with spaces goes between < and >: ![what it shows](<my map.png>)."
        )
    if token.type == "link_open" and not _URL_SCHEME.match(destination := unquote(str(token.attrs["href"]))):
        return (
            f"The link to '{destination[:80]}' would not work. A link needs a whole address that starts with "
            "https:// or mailto:, and an image needs ! before its [."
        )
    return None
