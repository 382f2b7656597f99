"""Validates the option `columns`, which maps canonical names onto a source's headings and codes."""

from collections.abc import Sequence

from ...experiment import InputError, Network
from .conditions import CONFIDENCE, INSTRUCTED, ITEM, MISSED
from .header_parser import is_query_or_state
from .raw_table import ColumnMapping, RawTable, SourceNames, normalize_name
from .task_reader import TaskReader


def validate_column_mapping(
    columns: ColumnMapping, readers: Sequence[TaskReader], networks: Sequence[Network]
) -> SourceNames:
    """Return `columns` with canonical spellings as keys and tuples as values."""
    column_names = _list_column_names(readers)
    known = dict.fromkeys([*column_names, *(name for network in networks for name in network.variables)])
    spellings = {normalize_name(name): name for name in known}
    source_names: dict[str, tuple[str, ...]] = {}
    names_by_heading: dict[str, str] = {}
    for key, value in columns.items():
        name = spellings.get(normalize_name(key), key)
        # Without a stated network, a query is recognized once a table has named its own.
        if name not in known and networks and not any(is_query_or_state(name, network) for network in networks):
            raise _build_unknown_name_error(name, list(known))
        headings = [value] if isinstance(value, str) else value
        source_names[name] = tuple(dict.fromkeys([*source_names.get(name, ()), *headings]))
        if name in column_names and len(source_names[name]) != 1:
            raise InputError(f"columns must map '{name}' onto one heading, got {list(source_names[name])}.")
        for heading in headings:
            if names_by_heading.setdefault(heading, name) != name and name not in column_names:
                raise InputError(f"columns maps both '{names_by_heading[heading]}' and '{name}' onto '{heading}'.")
    return source_names


def require_mapped_columns(tables: Sequence[RawTable], readers: Sequence[TaskReader]) -> None:
    """Refuse a mapping onto a heading that no table has, since an optional column would be ignored silently."""
    for name in _list_column_names(readers):
        mapped = [table for table in tables if table.get_source_names(name)]
        if mapped and not any(table.has_columns(name) for table in mapped):
            mapped[0].require_column(name)


def require_known_names(table: RawTable, readers: Sequence[TaskReader], networks: Sequence[Network]) -> None:
    """Complete `validate_column_mapping` with the `networks` that the source states."""
    known = [*_list_column_names(readers), "simulated"]
    for name in table.source_names:
        if name not in known and not any(is_query_or_state(name, network) for network in networks):
            raise _build_unknown_name_error(name, known)


def _list_column_names(readers: Sequence[TaskReader]) -> list[str]:
    task_columns = (name for reader in readers for name in reader.columns)
    return list(
        dict.fromkeys(["participant", *task_columns, "network", "exclusion", ITEM, INSTRUCTED, MISSED, CONFIDENCE])
    )


def _build_unknown_name_error(name: str, known: list[str]) -> InputError:
    return InputError(
        f"Cannot map a column onto '{name}'. Write NAME=HEADING, where NAME is one of {', '.join(known)}, "
        "or a query or state without punctuation, such as YA_X1_YB0 for YA|X=1,YB=0."
    )
