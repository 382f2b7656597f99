"""An export's documentation: the codebook, Psych-DS metadata, and the study's own files."""

import csv
import json
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path, PureWindowsPath

from ...experiment.config.study_directory import IMAGE_TYPES
from .redaction import redact_file
from .snapshot import Snapshot

CODEBOOK_COLUMNS = ("table", "column", "meaning")


def build_codebook(data: Snapshot) -> list[tuple[str, str, str]]:
    return [(name, *column) for name, table in data.tables.items() for column in table.columns.items()]


def write_codebook(path: Path, data: Snapshot) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([CODEBOOK_COLUMNS, *build_codebook(data)])


def write_psych_ds(path: Path, data: Snapshot) -> None:
    descriptions: defaultdict[str, dict[str, str]] = defaultdict(dict)  # by column, then by table
    for table, column, meaning in build_codebook(data):
        descriptions[column][table] = meaning
    source = "SIMULATED data, not people's," if data.simulated else "Data"
    title_suffix = " (simulated)" if data.simulated else ""
    rows = " ".join(f"In {name}, a row is {table.row}." for name, table in data.tables.items())
    description = {
        "@context": "https://schema.org/",
        "@type": "Dataset",
        "name": data.current.settings.title + title_suffix,
        "description": f"{source} from a causal-reasoning study that was run with pennylab. {rows}",
        "variableMeasured": [
            {"@type": "PropertyValue", "name": column, "description": _merge_descriptions(by_table)}
            for column, by_table in descriptions.items()
        ],
    }
    path.write_text(json.dumps(description, indent=2, ensure_ascii=False), "utf-8")


def write_studies(output_directory: Path, data: Snapshot) -> None:
    secrets = {secret: outcome for study in data.studies.values() for secret, outcome in study.get_secrets().items()}
    for version, study in data.studies.items():
        for name, content in study.files.items():
            relative_path = PureWindowsPath(name)  # accepts both path separators
            path = output_directory.joinpath(
                version, *(part for part in relative_path.parts if part not in ("..", relative_path.anchor))
            )
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if path.suffix.lower() in IMAGE_TYPES else redact_file(study, name, secrets))


def _merge_descriptions(by_table: Mapping[str, str]) -> str:
    if len(set(by_table.values())) == 1:
        return next(iter(by_table.values()))
    return " ".join(f"In {table}: {meaning}" for table, meaning in by_table.items())
