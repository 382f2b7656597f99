"""Parses YAML into dicts and lists with source positions. Every scalar is a str, so `no` and `007` are unchanged."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.events import AliasEvent
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode
from ruamel.yaml.reader import ReaderError

from ..errors import InputError
from .yaml_errors import explain_syntax_error

MAX_NODES = 50_000
MAX_DEPTH = 20
MAX_CHARACTERS = 10_000_000  # with every alias expanded
_LIMITS = f"The limit is {MAX_NODES} values, nested {MAX_DEPTH} deep, with {MAX_CHARACTERS} characters in all."
KeyPath = Sequence[str | int]  # the keys and indexes that lead to a value


@dataclass(frozen=True, order=True)
class ValidationIssue:
    file: str
    line: int
    message: str
    key_path: KeyPath = field(default=(), compare=False)

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}"


class StudyError(InputError):
    """An invalid study. Each item of `problems` has a `file`, a 1-based `line` and a `message`."""

    def __init__(self, problems: Sequence[ValidationIssue]) -> None:
        self.problems = sorted(set(problems))
        super().__init__("\n".join(map(str, self.problems)))


class YamlMapping(dict[str, Any]):
    def __init__(self) -> None:
        super().__init__()
        self.lines: dict[str | int, int] = {}
        self.nodes: dict[str | int, tuple[Node | None, Node]] = {}  # of each key and its value

    def add_entry(self, key: str, value: Any, line: int) -> Any:
        """Set `key`, and return `value`."""
        self[key], self.lines[key] = value, line
        return value


class YamlSequence(list[Any]):
    lines: dict[str | int, int]
    nodes: dict[str | int, tuple[Node | None, Node]]


class _NodeLimitError(MarkedYAMLError):
    """The document has more than MAX_NODES values."""


class _BoundedComposer(Composer):
    """Stops at MAX_NODES before the rest of the file is parsed, and records the aliases in use."""

    def __init__(self, loader: Any) -> None:
        super().__init__(loader)
        self.warn_double_anchors, self.node_count, self.aliases = False, 0, set[str]()

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.parser.peek_event()
        self.node_count += not (isinstance(parent, MappingNode) and index is None)  # keys do not count
        if self.node_count > MAX_NODES:
            raise _NodeLimitError(problem_mark=event.start_mark)
        if isinstance(event, AliasEvent):
            self.aliases.add(event.anchor)
        return super().compose_node(parent, index)


class Document:
    """A file of settings, whose values know their lines."""

    def __init__(self, file: str) -> None:
        self.file, self.problems, self.data = file, list[ValidationIssue](), YamlMapping()

    def create_issue(self, key_path: KeyPath, message: str) -> ValidationIssue:
        """Return an issue at the line of the longest prefix of `key_path` that exists in the document."""
        line, value = 1, self.data
        for key in key_path:
            if isinstance(value, YamlMapping | YamlSequence) and key in value.lines:
                line, value = value.lines[key], value[key]  # pyright: ignore[reportArgumentType, reportCallIssue]
        return ValidationIssue(self.file, line, message, tuple(key_path))

    def iter_texts(self, value: Any = None, key_path: KeyPath = ()) -> Iterator[tuple[KeyPath, str]]:
        value = self.data if value is None else value
        if isinstance(value, str):
            yield key_path, value
        else:
            for key in value.lines:
                yield from self.iter_texts(value[key], (*key_path, key))


class YamlDocument(Document):
    """Stored studies are parsed by this class too, so the data that it makes of a valid file must never change."""

    def __init__(self, file: str, content: bytes, max_characters: float = MAX_CHARACTERS) -> None:
        super().__init__(file)
        self._max_characters = max_characters
        self._node_count, self._character_count = 0, 0
        yaml = YAML(typ="base", pure=True)
        yaml.Composer = _BoundedComposer
        self.aliases: set[str] = yaml.composer.aliases
        try:
            root = yaml.compose(content)
        except _NodeLimitError as error:
            raise self._build_error(error.problem_mark.line + 1, _LIMITS) from None
        except MarkedYAMLError as error:
            raise self._build_error(*explain_syntax_error(error)) from None
        except ReaderError as error:
            if error.encoding == "unicode" and error.character:
                line = content.decode(errors="replace")[: error.position].count("\n") + 1
                message = f"This line holds the invisible character U+{error.character:04X}. Type the line again."
                raise self._build_error(line, message) from None
            line = content[: error.position].count(b"\n") + 1
            raise self._build_error(
                line, "This is not UTF-8 text. Save the file again with the encoding UTF-8."
            ) from None
        except (AssertionError, KeyError, OverflowError, ValueError):  # ruamel.yaml raises these without a position
            message = "The file holds a %YAML version or a backslash code that does not exist. Remove it."
            raise self._build_error(1, message) from None
        except RecursionError:
            raise self._build_error(1, f"The file is nested more than {MAX_DEPTH} levels deep.") from None
        if not isinstance(root, MappingNode):
            raise self._build_error(1, "The file should hold settings, one to a line, such as 'title: My study'.")
        self.source: str = root.start_mark.buffer
        self.data = self._convert_node(root, 0)

    def _build_error(self, line: int, message: str) -> StudyError:
        return StudyError([ValidationIssue(self.file, line, message)])

    def _convert_node(self, node: Node, depth: int) -> Any:
        self._node_count += 1
        self._character_count += len(node.value)
        if self._node_count > MAX_NODES or depth > MAX_DEPTH or self._character_count > self._max_characters:
            raise self._build_error(node.start_mark.line + 1, _LIMITS)
        if isinstance(node, ScalarNode):
            return node.value
        if isinstance(node, SequenceNode):
            items = YamlSequence(self._convert_node(item, depth + 1) for item in node.value)
            items.lines = {index: item.start_mark.line + 1 for index, item in enumerate(node.value)}
            items.nodes = {index: (None, item) for index, item in enumerate(node.value)}
            return items
        entries = YamlMapping()
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, ScalarNode):
                raise self._build_error(line, "A name must be plain text. Quote text that starts with { or [.")
            if key.value in entries:
                message = f"'{key.value}' is already set on line {entries.lines[key.value]}. Remove one."
                self.problems.append(ValidationIssue(self.file, line, message))
            entries.add_entry(key.value, self._convert_node(value, depth + 1), line)
            entries.nodes[key.value] = key, value
        return entries
