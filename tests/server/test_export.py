import hashlib
import json
import re
import tracemalloc
from zipfile import ZipFile

import openpyxl
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from pennylab.analysis import fit
from pennylab.experiment import load_study
from pennylab.experiment.table_schema import get_export_path
from pennylab.server import create_app, export
from pennylab.server.exports import workbook
from pennylab.server.exports.snapshot import open_snapshot
from pennylab.workflows import simulate
from tests.support.http_client import HttpParticipant
from tests.support.studies import PROLIFIC, append_settings, build_prolific_link, make_study


@pytest.fixture
def study(study):
    return append_settings(study, PROLIFIC)


@pytest.fixture
def populated(app):
    client = app.test_client()
    HttpParticipant(client, build_prolific_link(0xABCDEF))
    HttpParticipant(client, build_prolific_link(2)).advance_until()
    HttpParticipant(client, build_prolific_link(3)).advance_until('name="rating"').send({"rating": "7"})


@pytest.mark.slow
def test_an_export_is_whole_described_and_free_of_secrets(study, database, populated, tmp_path):
    counts = export(study, out := tmp_path / "out", database=database)
    assert counts["participants"] == 3 and counts["ratings"] == 21
    listed = json.loads((out / "manifest.json").read_text())["files"]
    files = {file.relative_to(out).as_posix(): file.read_bytes() for file in out.rglob("*.*")}
    assert {name: entry["sha256"] for name, entry in listed.items()} == {
        name: hashlib.sha256(content).hexdigest() for name, content in files.items() if name != "manifest.json"
    }
    codebook = pd.read_csv(out / "codebook.csv").dropna()
    sheets = pd.read_excel(out / "tables.xlsx", sheet_name=None, engine="openpyxl")
    for name, count in counts.items():
        table = pd.read_csv(out / get_export_path(name), dtype={"version": str, "design": str})
        assert len(table) == count == listed[get_export_path(name)]["rows"]
        assert list(table.columns) == codebook.query("table == @name")["column"].tolist()
        pd.testing.assert_frame_equal(table, sheets[name].astype(table.dtypes))

    # Psych-DS
    described = json.loads(files["dataset_description.json"])
    assert described["@type"] == "Dataset" and described["name"] and described["description"] and described["@context"]
    assert {variable["name"] for variable in described["variableMeasured"]} == set(codebook["column"])
    for file in (out / "data").iterdir():
        assert re.fullmatch("[a-z]+-[a-zA-Z0-9]+_data.csv", file.name) and file.read_bytes()[:1].isalpha()

    secrets = ["abcdef", "DONE1", "QUIZ2", load_study(study).steps["debrief"].code]
    everything = b"".join(files.values()) + "".join(sheet.to_csv() for sheet in sheets.values()).encode()
    assert [secret for secret in secrets if secret.encode() in everything] == []
    [version] = (out / "study").iterdir()
    assert load_study(version).design == load_study(study).design


@pytest.mark.slow
def test_an_export_reads_one_snapshot_and_holds_nobody_up(app, study, database, populated):
    with open_snapshot(study, database, False) as data:
        HttpParticipant(app.test_client(), build_prolific_link(4)).advance_until()
        assert {row.get("participant") for _, row in data.iter_rows()} == {"p1", "p2", "p3", None}


@pytest.mark.slow
def test_an_export_replaces_nothing_unasked(study, cli, tmp_path, monkeypatch):
    HttpParticipant(create_app(study).test_client(), build_prolific_link(1))
    cli("export", study, "--out", study, fails="holds data, which is not from an export")
    (tmp_path / "out").mkdir()
    (notes := tmp_path / "out/notes.csv").write_text("mine")
    cli("export", study, "--out", "out")
    cli("export", study, "--out", "out", fails="Add --replace")
    monkeypatch.setattr(workbook, "MAX_ROWS", 0)
    cli("export", study, "--out", "out", "--replace")
    assert notes.read_text() == "mine" and not (tmp_path / "out/tables.xlsx").exists()
    (tmp_path / "out/codebook.csv").write_text("my own notes")
    cli("export", study, "--out", "out", "--replace", fails="was changed after it was exported")
    (tmp_path / "out/manifest.json").write_text("[]")
    cli("export", study, "--out", "out", "--replace", fails="is not from an export")
    cli("export", study, "--out", "all.zip")
    assert get_export_path("participants") in ZipFile("all.zip").namelist()
    cli("export", study, "--out", "all.zip", fails="exists already")


@pytest.mark.slow
@given(text=st.text(st.characters(exclude_categories=["Cs", "Cc", "Cn"]), min_size=1, max_size=12).filter(str.strip))
@example(text='=HYPERLINK("https://a.example")')
@example(text="{=1+1}")
@example(text="@SUM(A1)")
@example(text='-2+3,"a"\n=4')
@example(text="<r><t>markup</t></r>")
def test_what_people_type_stays_text(tmp_path_factory, text):
    folder = tmp_path_factory.mktemp("typed")
    (folder / "study.yaml").write_text(
        "title: t\nnetwork: A -> B\ndomains: {d: {variables: {A: a, B: b}, mechanisms: {}}}\n"
        "steps: [{kind: questionnaire, questions: [{id: c, ask: Well, type: text}]}, {kind: debrief}]"
    )
    HttpParticipant(create_app(folder).test_client()).send({"q0": text})
    export(folder, folder / "out")
    [written] = pd.read_csv(folder / "out" / get_export_path("questionnaire"), dtype=str, na_filter=False)["answer"]
    assert written in (text.strip(), f"'{text.strip()}")
    assert written[0] not in "=+-@" or re.fullmatch(r"[+-][\d.]+", written)
    header, row = openpyxl.load_workbook(folder / "out/tables.xlsx")["questionnaire"].rows
    cell = row[[cell.value for cell in header].index("answer")]
    assert (cell.value, cell.data_type, cell.hyperlink) == (text.strip(), "s", None)


@pytest.mark.slow
def test_an_exports_memory_does_not_grow_with_the_study(tmp_path):
    folder, peaks = make_study(tmp_path / "s", "inference"), []
    for more in (50, 100):
        simulate(folder, more)
        tracemalloc.start()
        export(folder, tmp_path / f"{more}.zip", simulated=True, workbook=False)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]


@pytest.mark.slow
def test_booleans_are_written_as_r_reads_them_and_both_spellings_are_read(study, tmp_path):
    simulate(study, 1)
    export(study, output_directory := tmp_path / "out", simulated=True, workbook=False)
    text = (output_directory / get_export_path("participants")).read_text("utf-8")
    assert "TRUE" in text and "True" not in text and "False" not in text
    assert pd.read_csv(output_directory / get_export_path("participants"))["usable"].dtype == bool
    assert fit(output_directory, models="normative").fits["participant"].unique().tolist() == ["sim1"]
    for path in output_directory.glob("data/*.csv"):
        path.write_bytes(path.read_bytes().replace(b"TRUE", b"True").replace(b"FALSE", b"False"))
    assert fit(output_directory, models="normative").fits["participant"].unique().tolist() == ["sim1"]


@given(
    st.lists(st.text(st.characters(exclude_categories=["Cs"])) | st.sampled_from(["_x0041_", " =1<&>\r\n"]), min_size=1)
)
def test_the_workbook_returns_each_value_with_its_type(tmp_path_factory, texts):
    directory, values = tmp_path_factory.mktemp("workbook"), ["first", None, True, 1, 0.1, *filter(None, texts)]
    with workbook.WorkbookWriter({"sheet": [f"c{index}" for index in range(len(values))]}, directory) as writer:
        writer.add_row("sheet", values)
        writer.save_workbook(directory / "book.xlsx")
    row = (
        CalamineWorkbook.from_path(directory / "book.xlsx")
        .get_sheet_by_name("sheet", load_merged_cells=False)
        .to_python()[1]
    )
    assert row == ["first", "", *values[2:]] and row[2] is True and row[3] is not True
