"""What each variable stood for, from an export's table of participants."""

from collections.abc import Collection

from ...experiment import Network
from ...experiment.table_schema import PARTICIPANTS
from .file_readers import FileOptions
from .raw_table import RawTable
from .sources import Source, find_named_tables


def find_participant_table(source: Source) -> RawTable | None:
    return next(iter(find_named_tables(source, PARTICIPANTS.name, FileOptions(("participant",)))), None)


def read_variable_labels(
    table: RawTable | None, network: Network, participants: Collection[str]
) -> dict[str, list[str]]:
    """Return the distinct names that `participants` saw for each variable, or an empty dict if any has none."""
    if table is None or (id_column := table.find_column("participant")) is None:
        return {}
    rows, labels = table.filter_rows(table.parse_text(id_column).isin(participants)), {}
    for variable in network.variables:
        if (column := rows.find_column(f"{variable}_variable")) is None or not len(rows.cells):
            return {}
        labels[variable] = sorted(set(rows.parse_text(column)) - {""})
    return labels if all(labels.values()) else {}
