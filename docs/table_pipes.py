r"""A Markdown extension that renders `\|` in a table cell's code span as `|`, as GitHub does."""

from typing import Any
from xml.etree.ElementTree import Element

from markdown import Extension, Markdown
from markdown.treeprocessors import Treeprocessor
from markdown.util import AtomicString

PRIORITY = 15  # after the inline processor (20), which creates the code spans


class PipeUnescaper(Treeprocessor):
    def run(self, root: Element) -> None:
        for code in root.iterfind(".//table//code"):
            code.text = AtomicString((code.text or "").replace(r"\|", "|"))


class TablePipesExtension(Extension):
    def extendMarkdown(self, md: Markdown) -> None:
        md.treeprocessors.register(PipeUnescaper(md), "table_pipes", PRIORITY)


def makeExtension(**options: Any) -> Extension:
    """The entry point that Python-Markdown requires."""
    return TablePipesExtension(**options)
