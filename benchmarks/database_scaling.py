"""Makes a large database from a small one, by copying its participants."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Engine, Integer, MetaData, create_engine, func, literal, select

# For each table: the columns that must differ in a copy, each with the table whose numbers it holds, if any.
CopiedColumns = Mapping[str, Mapping[str, str | None]]
_PARTICIPANT_KEY = {"participant": "participants"}
PENNYLAB: CopiedColumns = {
    "participants": {"id": "participants"},
    "tokens": {"token_hash": None, **_PARTICIPANT_KEY},
    **dict.fromkeys(("plans", "answers", "reviews"), _PARTICIPANT_KEY),
}


def open_engine(url: str, **options: Any) -> Engine:
    return create_engine(url.replace("postgresql:", "postgresql+psycopg:"), **options)


def scale_database(url: str, copied: CopiedColumns, factor: int) -> None:
    engine, tables = open_engine(url), MetaData()
    tables.reflect(engine)
    numbered = [tables.tables[name] for name, columns in copied.items() if columns.get("id") == name]
    with engine.begin() as connection:
        max_ids = {table.name: connection.scalar(select(func.max(table.c.id))) or 0 for table in numbered}
        for name, unique_columns in copied.items():
            table = tables.tables[name]
            key, owner = next((column, owner) for column, owner in unique_columns.items() if owner)
            for copy in range(1, factor):
                values = [
                    column
                    if column.name not in unique_columns
                    else column + copy * max_ids[str(unique_columns[column.name])]
                    if isinstance(column.type, Integer)
                    else column.concat(literal(f"{copy}"))
                    for column in table.c
                ]
                originals = select(*values).where(table.c[key] <= max_ids[owner])
                connection.execute(table.insert().from_select(table.c.keys(), originals))
        if "completions" in tables.tables:
            connection.exec_driver_sql(f"UPDATE completions SET count = count * {factor}")
        if engine.name == "postgresql":
            for table in numbered:
                connection.scalar(
                    select(func.setval(func.pg_get_serial_sequence(table.name, "id"), func.max(table.c.id)))
                )
            connection.exec_driver_sql("ANALYZE")
    engine.dispose()
