"""Loads a source of any kind into one dataset for each network and design in it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product

import pandas as pd

from ...experiment import InputError, Network
from ...experiment.table_schema import PARTICIPANTS
from .cell_parsers import parse_binary, parse_number
from .column_mapping import require_known_names, require_mapped_columns, validate_column_mapping
from .dataset import Dataset
from .duplicates import reject_copied_rows, reject_copied_sources
from .factors import FactorReader, drop_missed, read_trial_columns
from .file_readers import FileOptions
from .networks import NetworkResolver, NetworkSpec
from .notes import Note, NoteKind, merge_notes
from .participant_metadata import EXCLUDED, USABLE, ParticipantMetadata
from .platforms import PLATFORM_HEADER_KEYS, adapt_table, is_otree
from .rating_scale import PERCENT_SCALE, validate_scale
from .raw_table import ColumnMapping, RawTable, SourceNames, concat_tables
from .sources import (
    Source,
    drop_remark_rows,
    find_named_tables,
    find_tables,
    find_version_tables,
    read_declared_factors,
)
from .task_reader import ReadContext, TaskReader

# The loader adds these to the readers' results, and removes them when it finalizes a dataset.
_BOOKKEEPING_COLUMNS = ["version", "design", "excluded", "source"]


@dataclass(frozen=True)
class LoadedData:
    datasets: list[Dataset]
    notes: list[Note]  # about the whole source
    by: tuple[str, ...] = ()  # the factors whose levels are crossed in the column `condition`


@dataclass(frozen=True)
class _Partition:
    """The rows of one table that belong to one network, with the readers of the tasks in them."""

    table: RawTable
    network: Network
    readers: list[TaskReader]


def load_data(
    source: Source,
    readers: Iterable[TaskReader],
    network: NetworkSpec | None = None,
    *,
    columns: ColumnMapping | None = None,
    rating_scale: tuple[float, float] | None = None,
    shares_of: int | None = None,
    encoding: str | None = None,
    simulated: bool = False,
    by: str | Sequence[str] | None = None,
    factors: Iterable[str] = (),
    with_excluded: bool = False,
    pool_designs: bool = False,
) -> LoadedData:
    """Read the answers to the tasks of `readers`. The other parameters are those of `pennylab.analysis.fit`.

    `factors` are read in addition to those of `by`, which defaults to the factors that a study declares.
    Raises InputError if the source has no answers, or has a value that is invalid or ambiguous.
    """
    readers, resolver, notes = list(readers), NetworkResolver(network), list[Note]()
    if rating_scale is not None:
        validate_scale(rating_scale)
    source_names = validate_column_mapping(columns or {}, readers, resolver.networks)
    file_options = FileOptions(
        (*source_names.get("participant", ["participant"]), *PLATFORM_HEADER_KEYS),
        encoding,
        "Name the column of participants with --columns participant=HEADING.",
    )
    by = by.split(",") if isinstance(by, str) else by
    factor_reader = FactorReader(by or read_declared_factors(source), factors, is_default=not by)
    factors = factor_reader.factors
    tables = _load_tables(source, readers, source_names, file_options, factors, notes)
    participant_tables = [
        replace(table, source_names=source_names)
        for table in find_named_tables(source, PARTICIPANTS.name, file_options)
    ]
    require_mapped_columns([*tables, *participant_tables], readers)
    partitions, unanswered = _split_tables(tables, readers, resolver, notes)
    metadata = ParticipantMetadata(participant_tables or _find_participant_table(tables, unanswered, factors))

    datasets: dict[tuple[Network, str], Dataset] = {}
    simulated_flags: set[bool] = set()
    all_statuses = metadata.get_inclusion_statuses([partition.table for partition in partitions])
    for partition, statuses in zip(partitions, all_statuses, strict=True):
        table = partition.table
        partition.network.require_enumerable()
        simulated_flags |= set(map(bool, metadata.lookup_column(table, "simulated", parse_binary, simulated).unique()))
        row_metadata = _build_row_metadata(table, metadata) | factor_reader.read_levels(table, metadata)
        is_long = bool(table.task) or partition.readers[0].has_long_layout(table, partition.network)
        row_metadata |= read_trial_columns(table, partition.network, notes, is_long=is_long)
        row_metadata["excluded"] = (statuses == EXCLUDED) & (not with_excluded)
        designs = pd.Series("", statuses.index) if pool_designs else row_metadata["design"]
        is_complete = statuses.isin([USABLE, EXCLUDED])
        scale = rating_scale or (PERCENT_SCALE if table.is_export else None)
        for design, reader in product(designs[is_complete].unique(), partition.readers):
            dataset = datasets.setdefault((partition.network, design), Dataset(partition.network, design=design))
            rows = table.filter_rows(is_complete & (designs == design))
            answers = reader.read_answers(rows, ReadContext(partition.network, dataset.notes, scale, shares_of))
            reject_copied_rows(rows, answers, reader)
            added = {name: values.loc[answers.index].array for name, values in row_metadata.items()}
            dataset.add_table(reader.name, answers.assign(**added))
    if len(simulated_flags) > 1:
        raise InputError("Some of these rows are simulated and some are from real participants. Fit them separately.")
    if simulated and False in simulated_flags:
        raise InputError("These rows are marked as real participants', not as simulated. Leave out --simulated.")

    if all_answers := [answers for dataset in datasets.values() for answers in dataset.tables.values()]:
        factor_reader.label_conditions(all_answers)
    is_simulated = True in simulated_flags
    finalized = [_finalize_dataset(data, readers, is_simulated, notes) for data in datasets.values()]
    analysed = {participant for dataset in finalized for participant in dataset.participants}
    notes += metadata.build_notes(analysed, with_excluded=with_excluded) + _count_erased(source)
    return _build_result(finalized, notes, factor_reader.by)


def _load_tables(
    source: Source,
    readers: Sequence[TaskReader],
    source_names: SourceNames,
    file_options: FileOptions,
    factors: Sequence[str],
    notes: list[Note],
) -> list[RawTable]:
    """Return the source's tables, with foreign ones adapted to one header row and a column of participants."""
    trial_columns = {name for reader in readers for name in reader.columns}
    tables = []
    for found in concat_tables(find_tables(source, [reader.name for reader in readers], file_options, notes)):
        table = replace(found, source_names=source_names)
        if table.task and table.is_export:
            tables.append(table)
        else:
            tables += adapt_table(drop_remark_rows(table, notes), factors, trial_columns, notes)
    # Such a column may mark single trials, so it excludes participants only on request.
    for name in ("exclude", "excluded"):
        if any(table.has_columns(name) for table in tables):
            template = "The column '{name}' is not used. To exclude participants by it: --columns exclusion={name}"
            notes.append(Note(NoteKind.INFO, template, values={"name": name}))
    return tables


def _split_tables(
    tables: list[RawTable], readers: Sequence[TaskReader], resolver: NetworkResolver, notes: list[Note]
) -> tuple[list[_Partition], list[RawTable]]:
    """Return the partitions that hold answers, and the tables that hold none."""
    partitions, unanswered = [], []
    splits = [split for table in tables for split in resolver.split_table(table)]
    networks = list({*resolver.networks, *(network for network, _ in splits)})
    for network, rows in splits:
        require_known_names(rows, readers, networks)
        if selected := _select_readers(rows, network, readers):
            partitions.append(_Partition(rows, network, selected))
        else:
            unanswered.append(rows)
    if unanswered and not partitions:
        table = unanswered[-1]
        for name, source_names in table.source_names.items():
            for heading in source_names:
                if not table.is_in_source(heading):
                    raise table.build_missing_column_error(name, heading)
        layouts = "; ".join(f"{reader.name}: {reader.layout_description}" for reader in readers)
        headings = ", ".join([*table.source_header, *table.survey_headings])
        raise InputError(
            f"No answers were found in {table.source}. Its columns are: {headings}. "
            f"Expected for {layouts}. Rename yours, or map them with --columns, such as "
            "query=HEADING,rating=HEADING or YA_X1_YB0=HEADING."
        )
    notes += [
        Note(NoteKind.INPUT_SKIPPED, "No answers were found in {source}.", values={"source": table.source})
        for table in unanswered
        if not is_otree(table)
    ]
    return partitions, unanswered


def _select_readers(table: RawTable, network: Network, readers: Sequence[TaskReader]) -> list[TaskReader]:
    """Only a table that the source does not name after its task goes through header detection."""
    if table.task:
        return [reader for reader in readers if reader.name == table.task]
    long_readers = [reader for reader in readers if reader.has_long_layout(table, network)]
    return long_readers or [reader for reader in readers if reader.has_wide_layout(table, network)]


def _find_participant_table(
    tables: list[RawTable], unanswered: list[RawTable], factors: Sequence[str]
) -> list[RawTable]:
    """Find the table with a row for each participant that gives other tables their exclusions or conditions."""
    needed = [name for name in ("exclusion", *factors) if not all(table.has_columns(name) for table in tables)]

    def select_candidates(candidates: list[RawTable]) -> list[RawTable]:
        return [
            table
            for table in candidates
            if any(map(table.has_columns, needed)) and table.cells[table.require_column("participant")].is_unique
        ]

    if len(found := select_candidates(unanswered)) > 1:
        raise InputError(f"Both {found[0].source} and {found[1].source} describe the participants. Join them.")
    return found or select_candidates(tables)[:1]


def _build_row_metadata(table: RawTable, metadata: ParticipantMetadata) -> dict[str, pd.Series]:
    # Only in an export are `version` and `design` hashes of the study.
    row_metadata = {
        name: metadata.lookup_column(table, name, str, "") if table.is_export else pd.Series("", table.cells.index)
        for name in ("version", "design")
    }
    row_metadata["source"] = table.origins["source"]
    return row_metadata


def _count_erased(source: Source) -> list[Note]:
    """Erased participants have no rows. A study's table of versions counts them."""
    count = 0
    for table in find_version_tables(source):
        if (column := table.find_column("erased")) is not None:
            count += int(table.parse_values(column, parse_number).sum())
    template = "Left out: {count} whose data were erased."
    return [Note(NoteKind.PARTICIPANTS_ERASED, template, count, "participant")] if count else []


def _finalize_dataset(
    dataset: Dataset, readers: Sequence[TaskReader], simulated: bool, source_notes: list[Note]
) -> Dataset:
    """Drop the missing answers, and move the excluded participants to `excluded`."""
    included, excluded = (Dataset(dataset.network, simulated, dataset.design) for _ in range(2))
    notes, seen = list(dataset.notes), [pd.DataFrame(columns=["participant", "version", "design"])]
    for reader in readers:
        if (answers := dataset.tables.get(reader.name)) is None:
            continue
        reject_copied_sources(answers, reader)
        kept = reader.drop_missing(drop_missed(answers[~answers["excluded"]], reader.name, source_notes), notes)
        included.add_table(reader.name, kept.drop(columns=_BOOKKEEPING_COLUMNS))
        seen.append(kept[["participant", "version", "design"]].drop_duplicates())
        # The missing answers of excluded participants are not missing from the analysis, so they are not noted.
        dropped = reader.drop_missing(drop_missed(answers[answers["excluded"]], reader.name, []), [])
        excluded.add_table(reader.name, dropped.drop(columns=_BOOKKEEPING_COLUMNS))
    participants = pd.concat(seen)
    if (design_count := participants["design"].nunique()) > 1:
        template = "Participants who saw {count} different designs are pooled on request."
        notes.append(Note(NoteKind.INFO, template, design_count))
    counts = participants.groupby("version")["participant"].nunique()
    included.versions = {str(version): count for version, count in counts.items() if version}
    included.notes = merge_notes(notes)
    included.excluded = excluded if excluded.tables else None
    return included


def _build_result(datasets: list[Dataset], notes: list[Note], by: tuple[str, ...]) -> LoadedData:
    """Keep the datasets that have participants."""
    notes = merge_notes([*notes, *(note for dataset in datasets if not dataset.tables for note in dataset.notes)])
    datasets = [dataset for dataset in datasets if dataset.tables]
    if not datasets:
        raise InputError(" ".join(["There is nothing to fit: no answers were found.", *map(str, notes)]))
    if (design_count := len({dataset.design for dataset in datasets})) > 1:
        template = (
            "The study's design changed as it ran: these participants saw {count} different ones. "
            "Each is analysed apart; --pool-designs joins them."
        )
        notes.append(Note(NoteKind.INFO, template, design_count))
    datasets.sort(key=lambda dataset: (str(dataset.network), -len(dataset.participants), dataset.design))
    return LoadedData(datasets, notes, by)
