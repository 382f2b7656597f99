"""Loads data with every task's reader, and extracts plain values from the result."""

import csv
import io

from pennylab.analysis.data import load_data
from pennylab.analysis.tasks.registry import READERS


def load_source(source, network=None, **options):
    return load_data(source, READERS, network, **options)


def format_csv(rows, **dialect):
    csv.writer(stream := io.StringIO(), **dialect).writerows(rows)
    return stream.getvalue()


def write_file(path, content, encoding="utf-8"):
    """`content` is text or a list of rows."""
    path.write_bytes((content if isinstance(content, str) else format_csv(content)).encode(encoding))
    return path


def get_ratings(loaded):
    table = loaded.datasets[0].tables["ratings"]
    return sorted(table[["participant", "query", "rating"]].itertuples(index=False, name=None))


def get_penny_counts(loaded):
    dataset = loaded.datasets[0]
    counts = dataset.tables["pennies"].groupby(["participant", "state"])["pennies"].sum().unstack(fill_value=0)
    counts = counts.reindex(columns=range(len(dataset.network.states)), fill_value=0)
    return {participant: row.tolist() for participant, row in counts.iterrows()}


def get_notes(loaded):
    return [*loaded.notes, *(note for dataset in loaded.datasets for note in dataset.notes)]


def format_notes(loaded):
    return " ".join(map(str, get_notes(loaded)))
