"""Data in the layouts of other programs and of experimenters."""

import csv
import json
import re
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pennylab.analysis import fit
from pennylab.experiment import InputError
from tests.support.data_loading import format_csv, format_notes, get_penny_counts, get_ratings, load_source, write_file
from tests.support.networks import COLLIDER

QUERIES = ["YA|X=1,YB=0", "YA|X=1", "X|YA=1,YB=1"]
NAMES = ["YA_X1_YB0", "YA_X1", "X_YA1_YB1"]
PARTICIPANT_RATINGS = {"a": [85, 70, 95], "b": [60, 55, 90]}
RATINGS = sorted(
    (participant, query, rating)
    for participant, row in PARTICIPANT_RATINGS.items()
    for query, rating in zip(QUERIES, row, strict=True)
)
SHEETS = {"a": [12, 3, 3, 7, 4, 6, 1, 14], "b": [25, 0, 0, 0, 0, 0, 0, 25]}
STATES = [f"{number:03b}" for number in range(8)]
STATE_NAMES = ["YA{}_YB{}_X{}".format(*state) for state in STATES]


def build_wide_rows(headings, participants=PARTICIPANT_RATINGS):
    return [["participant", *headings], *([participant, *row] for participant, row in participants.items())]


@pytest.fixture
def load_content(tmp_path):
    def write_and_load(content, encoding="utf-8", **options):
        return load_source(write_file(tmp_path / "data.csv", content, encoding), COLLIDER, **options)

    return write_and_load


@pytest.mark.parametrize(
    "headings",
    [
        NAMES,
        ["ya_given_x1_yb0", "P_YA_X1", "x_ya_1_yb_1"],
        [f"{name}_1" for name in NAMES],  # Qualtrics' sliders
        [f"{query}_1" for query in QUERIES],
        ["YA.X.1.YB.0", "YA.X.1", "X.YA.1.YB.1"],  # R's read.csv
        ["P.YA.1...X.1..YB.0.", "P.YA.1...X.1.", "P.X.1...YA.1..YB.1."],
        ["YA.1.X.1.YB.0", "YA.1.X.1", "X.1.YA.1.YB.1"],
        ["P(YA | X, ¬YB)", "Pr[YA | X]", "P(X given YA and YB)"],
    ],
)
def test_a_query_as_a_heading_or_in_a_cell(load_content, headings):
    assert get_ratings(load_content(build_wide_rows(headings))) == RATINGS
    if not headings[0].endswith("0_1"):
        rows = [[participant, headings[QUERIES.index(query)], rating] for participant, query, rating in RATINGS]
        assert get_ratings(load_content([["participant", "query", "rating"], *rows])) == RATINGS


@pytest.mark.parametrize("form", ["{}{}{}", "X{}{}{}", "YA={},YB={},X={}", "ya{}_yb{}_x{}_1", "YA.{}.YB.{}.X.{}"])
def test_a_state_as_a_heading_or_in_a_cell(load_content, form):
    names = [form.format(*state) for state in STATES]
    assert get_penny_counts(load_content(build_wide_rows(names, SHEETS))) == SHEETS
    rows = [
        [participant, name, n, trial]
        for participant in SHEETS
        for trial, (name, n) in enumerate(zip(names, SHEETS[participant], strict=True))
    ]
    assert get_penny_counts(long := load_content([["participant", "state", "pennies", "trial"], *rows])) == SHEETS
    assert "sheets hold" not in format_notes(long)


def test_states_that_a_spreadsheet_took_for_numbers(load_content):
    assert (
        get_penny_counts(
            load_content(build_wide_rows(["0", "1", "10", "11.0", "1E+02", "1.01E+02", "110.00", "111"], SHEETS))
        )
        == SHEETS
    )


def test_one_wide_file_holds_both_tasks_and_other_questions(load_content):
    others = [f"Q{number}" for number in (1, 2, 10, 11, 100, 101, 110, 111)] + [
        "YA_X1_First Click",
        "YA|X=1 rt",
        "YA_Z1",
    ]
    loaded = load_content(
        build_wide_rows(
            NAMES + STATE_NAMES + others,
            {
                participant: PARTICIPANT_RATINGS[participant] + SHEETS[participant] + [3] * 11
                for participant in PARTICIPANT_RATINGS
            },
        )
    )
    assert (get_ratings(loaded), get_penny_counts(loaded)) == (RATINGS, SHEETS)
    assert format_notes(loaded) == "Not read, since they name no query or state: the columns 'YA_Z1'."


def build_qualtrics_rows(status, finished, header_rows=3):
    rows = [
        ["StartDate", "Status", "Finished", "ResponseId", "Duration (in seconds)", "Q1_1", "Q2_1", "Q3_1", "arm"],
        ["Start Date", "Response Type", "Finished", "Response ID", "Duration", *["How likely,\nif so? - 1"] * 3, "arm"],
        [
            json.dumps({"ImportId": name})
            for name in ["startDate", "status", "finished", "_recordId", "duration", "A", "B", "C", "arm"]
        ],
    ][:header_rows]
    rows += [
        ["2026-03-01 10:00:00", status[0], finished[1], participant, 300, *row, participant * 2]
        for participant, row in PARTICIPANT_RATINGS.items()
    ]
    rows += [["2026-03-01 09:00:00", status[1], finished[1], "me", 9, 50, 50, 50, ""]]
    return [*rows, ["2026-03-01 11:00:00", status[0], finished[0], "left", 20, 40, "", "", "aa"]]


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (build_qualtrics_rows("01", "01"), "utf-8"),
        (build_qualtrics_rows(["IP Address", "Survey Preview"], ["False", "True"], header_rows=2), "utf-8-sig"),
        (format_csv(build_qualtrics_rows("08", "01"), delimiter="\t"), "utf-16"),
    ],
)
def test_qualtrics(load_content, content, encoding):
    columns = {"YA_X1_YB0": "Q1_1", "YA|X=1": "q2_1", "X_YA1_YB1": "Q3_1", "rt": "Duration (in seconds)"}
    for ids in ({}, {"participant": "ResponseId"}):
        loaded = load_content(content, encoding, columns=columns | ids, by="arm")
        assert get_ratings(loaded) == RATINGS
    assert set(zip(*(loaded.datasets[0].tables["ratings"][name] for name in ("condition", "time")), strict=True)) == {
        ("aa", 300),
        ("bb", 300),
    }
    assert "1 row that Qualtrics marks as preview" in format_notes(loaded)
    assert "did not finish in Qualtrics: 1" in format_notes(loaded)
    assert "missing" not in format_notes(loaded)
    assert ("left", QUERIES[0], 40) in get_ratings(load_content(content, encoding, columns=columns, with_excluded=True))
    with pytest.raises(InputError, match="no column 'Q33_1'"):
        load_content(content, encoding, columns=columns | {"X_YA1_YB1": "Q33_1"})


def test_the_command_maps_questions_onto_queries(cli):
    Path("survey.csv").write_text(format_csv(build_qualtrics_rows("01", "01")))
    mapping = ",".join(f"{name}=Q{number}_1" for number, name in enumerate(NAMES, 1))
    cli(
        "fit",
        "survey.csv",
        "--network",
        COLLIDER,
        "--columns",
        mapping,
        "--out",
        "out",
        "--no-report",
        "--models",
        "normative",
    )
    clean = fit(pd.DataFrame(RATINGS, columns=["participant", "query", "rating"]), COLLIDER, models="normative").fits
    assert pd.read_csv("out/fits.csv")["loss"].tolist() == pytest.approx(clean["loss"].tolist())


def format_jspsych_csv(trials):
    trials = [{"trial_type": "instructions", "stimulus": "<img>" * 30_000, "rt": "null"}, *trials]
    trials += [{"trial_type": "survey-text", "response": json.dumps({"age": "31"}), "rt": 5}]
    table = pd.DataFrame(trials, dtype=object).rename_axis("trial_index")
    return table.to_csv(quoting=csv.QUOTE_ALL, lineterminator="\r\n")


@pytest.mark.parametrize(
    "trials",
    [
        lambda row: [{"rt": 900, "query": q, "response": r} for q, r in zip(QUERIES, row, strict=True)],
        lambda row: [{"query": q, "response": json.dumps({"Q0": str(r)})} for q, r in zip(QUERIES, row, strict=True)],
        lambda row: [
            {"response": json.dumps(dict(zip(NAMES[page], row[page], strict=True)))} for page in (slice(2), slice(2, 3))
        ],
    ],
)
def test_jspsych_with_a_file_for_each_participant(tmp_path, trials):
    for participant, row in PARTICIPANT_RATINGS.items():
        (tmp_path / f"{participant}.csv").write_text(format_jspsych_csv(trials(row)))
    (tmp_path / "._a.csv").write_bytes(b"\0\5\26\7")
    assert get_ratings(loaded := load_source(tmp_path, COLLIDER)) == RATINGS
    assert "missing" not in format_notes(loaded)


def test_jspsych_runs_in_one_file_need_an_id(load_content):
    pages = {participant: json.dumps(dict(zip(STATE_NAMES, row, strict=True))) for participant, row in SHEETS.items()}
    joined = "".join(
        format_jspsych_csv([{"response": page, "subject": participant}]) for participant, page in pages.items()
    )
    assert get_penny_counts(load_content(joined, columns={"participant": "subject"})) == SHEETS
    with pytest.raises(InputError, match="several runs of jsPsych"):
        load_content(joined)


OTREE = ["participant.id_in_session", "participant.code", "participant._is_bot", "participant.visited", "session.code"]


def build_otree_participants(bot=0):
    return {
        participant: [number, participant, bot, int(participant in PARTICIPANT_RATINGS), "s1"]
        for number, participant in enumerate([*PARTICIPANT_RATINGS, "unused"], 1)
    }


def test_otree_file_of_one_app(load_content):
    header = [*OTREE, "player.query", "player.belief", "group.arm", "subsession.round_number"]
    rows = [
        [*metadata, query, PARTICIPANT_RATINGS.get(participant, [""] * 3)[index], participant * 2, index + 1]
        for index, query in enumerate(QUERIES)
        for participant, metadata in build_otree_participants(bot=1).items()
    ]
    for heading in ("belief", "player.belief"):
        assert get_ratings(loaded := load_content([header, *rows], columns={"rating": heading}, by="arm")) == RATINGS
    assert get_ratings(load_content([map(str.upper, header), *rows], columns={"rating": "belief"})) == RATINGS
    assert loaded.datasets[0].simulated
    assert format_notes(loaded) == "Passed over: 3 rows for oTree links that nobody opened."


def test_otree_file_of_all_apps(load_content):
    header = [*OTREE, "intro.1.player.arm", *(f"coins.1.player.{name}" for name in STATE_NAMES)]
    header += [f"judge.{number}.player.{name}" for number in (1, 2, 3) for name in ("query", "rating")]
    rows = [
        [
            *metadata,
            participant * 2,
            *SHEETS.get(participant, [""] * 8),
            *sum(zip(QUERIES, PARTICIPANT_RATINGS.get(participant, [""] * 3), strict=True), ()),
        ]
        for participant, metadata in build_otree_participants().items()
    ]
    loaded = load_content([header, *rows], by="arm")
    assert (get_ratings(loaded), get_penny_counts(loaded), loaded.datasets[0].simulated) == (RATINGS, SHEETS, False)
    assert set(loaded.datasets[0].tables["ratings"]["condition"]) == {"aa", "bb"}
    rows[1][-1] = 900
    with pytest.raises(InputError, match=re.escape("line 3, column 'judge.3.player.rating': 900")):
        load_content([header, *rows])


def test_a_workbook_with_a_table_of_participants(tmp_path):
    header, *rows = build_wide_rows(QUERIES, PARTICIPANT_RATINGS | {"c": [30, 30, ""]})
    participants = pd.DataFrame(
        {"participant": list("abc"), "group": ["old", "young", "old"], "exclusion": ["", "no", "slept"]}
    )
    with pd.ExcelWriter(workbook := tmp_path / "data.xlsx") as writer:
        pd.DataFrame({"Notes": ["Collected in May"]}).to_excel(writer, sheet_name="about")
        participants.to_excel(writer, sheet_name="people", index=False)
        pd.DataFrame(rows, columns=header).to_excel(writer, sheet_name="answers", index=False, startrow=2, startcol=1)
    assert get_ratings(loaded := load_source(workbook, COLLIDER, by="group")) == RATINGS
    assert set(loaded.datasets[0].tables["ratings"]["condition"]) == {"old", "young"}
    assert "slept: 1" in format_notes(loaded)
    assert "(about)" in format_notes(loaded)


def test_several_files_are_joined_but_a_copy_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text(
        format_csv(build_wide_rows(QUERIES, {"a": PARTICIPANT_RATINGS["a"], "c": ["", "", ""]}))
    )
    (tmp_path / "b.csv").write_text(
        format_csv(row[::-1] for row in build_wide_rows(QUERIES, {"b": PARTICIPANT_RATINGS["b"]}))
    )
    (tmp_path / "d.tsv").write_text(format_csv(build_wide_rows(NAMES, {"d": ["NA", "", ""]}), delimiter="\t"))
    assert get_ratings(loaded := load_source(tmp_path, COLLIDER)) == RATINGS
    assert (
        format_notes(loaded)
        == "Left out: 2 participants with no answers to fit. Left out of ratings: 6 missing answers."
    )
    (tmp_path / "copy.csv").write_text((tmp_path / "b.csv").read_text())
    with pytest.raises(InputError, match=r"'b' answers the same question in .*b\.csv and in .*copy\.csv"):
        load_source(tmp_path, COLLIDER)


def test_an_exclusion_beside_one_answer_excludes_the_participant_from_every_task():
    answers = pd.DataFrame([*RATINGS, ("c", "X", 50), ("c", "YA", 50)], columns=["participant", "query", "rating"])
    answers["excluded"] = [""] * 7 + ["slept"]
    header, *rows = build_wide_rows(STATE_NAMES, SHEETS | {"c": SHEETS["a"]})
    tables = [pd.DataFrame(rows, columns=header), answers]
    loaded = load_source(tables, COLLIDER, columns={"exclusion": "excluded"})
    assert (get_ratings(loaded), get_penny_counts(loaded), format_notes(loaded)) == (
        RATINGS,
        SHEETS,
        "Left out: 1 participant excluded (slept: 1).",
    )
    assert "--columns exclusion=excluded" in format_notes(load_source(tables, COLLIDER))


def test_a_small_rating_among_others_as_fine_is_a_percentage(load_content):
    assert [row[2] for row in get_ratings(load_content(build_wide_rows(QUERIES, {"a": [0.7, 0.5, 61.3]})))] == [
        61.3,
        0.5,
        0.7,
    ]


def test_r_numbers_its_rows_without_a_heading(load_content):
    rows = [["participant", "query", "rating"], *([str(number), *row] for number, row in enumerate(RATINGS, 1))]
    assert get_ratings(load_content(format_csv(rows, delimiter=" ", quoting=csv.QUOTE_NONNUMERIC))) == RATINGS


def test_a_labs_own_column_called_design_splits_nobody(load_content):
    assert (
        get_ratings(
            load_content(
                build_wide_rows(
                    [*QUERIES, "design"],
                    {participant: [*row, participant] for participant, row in PARTICIPANT_RATINGS.items()},
                )
            )
        )
        == RATINGS
    )


@pytest.mark.parametrize("times", [("1,234.5", "2,000"), ("1.234,5", "2.000"), ("1\u00a0234,5", "2 000")])
def test_response_times_with_grouped_digits(load_content, times):
    loaded = load_content([["participant", "query", "rating", "rt"], *(["a", "X", 50, time] for time in times)])
    assert loaded.datasets[0].tables["ratings"]["time"].tolist() == [1234.5, 2000]


def test_spellings_of_a_sample_are_one_sample(load_content):
    names = ["zero", "Zero", "zero", "zero."]
    rows = [[participant, name, "none: 3; YA X: 2", 50] for participant, name in zip("abcd", names, strict=True)]
    assert set(
        load_content([["participant", "sample", "cases", "rating"], *rows]).datasets[0].tables["likelihood"]["sample"]
    ) == {"zero"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('participant,query,rating,remark\na,X,50,"hard\nb,X,60,\n', "line 2: a quote is not closed"),
        ("participant,YA|X=1,YB=0,YA|X=1\na,85,70\n", "column 3: 'YB=0' is only part of a query"),
        ("participant,YA|X=1,YA|X=0,X|YA=1\na,85,70,60\nb,85,60\n", "line 3, column 'X|YA=1': the row has fewer"),
        ("participant,YA|X=0.5\na,85\n", "Cannot read the query"),
        ("participant,YA|X=1,YA|X=0\na,18,4\n", "--rating-scale 0-20"),
        ("participant,YA|X=1,YA|X=0\n1,70,5,60\n2,65,5,40\n", "line 2: there are more values"),
        ("participant,YA|X=1,YA|X=0\na,72.5,40\nb,80,0.7\n", "line 3, column 'YA|X=0': 0.7 looks like a proportion"),
        ("participant,YA|X=1,YA|X=0\na,0.5,40\n", "0.5 looks like a proportion"),
        ("participant,Q1,Q2\na,18,4\n", "YA_X1_YB0=HEADING"),
        ("participant,state,pennies\na,YA=1;X=0,4\n", "line 2, column 'state': Cannot read the state"),
        ("participant,state,pennies\na,101,4\nTotal,,4\n", "'Total' looks like a summary row"),
    ],
)
def test_what_could_be_misread_is_refused(load_content, content, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_content(content)


@pytest.mark.parametrize("content", [b"", b"participant,query,rating\na,X,50\n", b"PK\3\4 cut off"])
def test_a_broken_workbook_is_refused(tmp_path, content):
    (tmp_path / "data.xlsx").write_bytes(content)
    with pytest.raises(InputError, match="cannot be read as a workbook"):
        load_source(tmp_path / "data.xlsx", COLLIDER)


@pytest.mark.slow
@given(
    st.dictionaries(
        st.text("aëß7,;'\"", min_size=1, max_size=4), st.tuples(*[st.none() | st.integers(0, 60)] * 3), max_size=5
    ),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.booleans(),
)
def test_any_table_reads_back_on_its_stated_scale(load_content, answers, separator, encoding, long):
    answers = answers | {"z": (0, 30, 60)}
    cells = [
        (participant, query, n) for participant, row in answers.items() for query, n in zip(QUERIES, row, strict=True)
    ]

    def format_rating(tenths):
        return "" if tenths is None else str(1 + tenths / 10).replace(".", "," if separator == ";" else ".")

    rows = build_wide_rows(QUERIES, {participant: map(format_rating, row) for participant, row in answers.items()})
    if long:
        rows = [
            ["participant", "query", "rating"],
            *([participant, query, format_rating(n)] for participant, query, n in cells),
        ]
    loaded = load_content(format_csv(rows, delimiter=separator), encoding, rating_scale=(1, 7))
    expected = sorted((participant, query, n) for participant, query, n in cells if n is not None)
    assert [
        (participant, query, round(rating * 0.6, 6)) for participant, query, rating in get_ratings(loaded)
    ] == expected
    assert (f"{len(cells) - len(expected)} missing answer" in format_notes(loaded)) == (len(cells) > len(expected))
