"""Exports of other programs, and files that were damaged on their way."""

import json
import re

import pandas as pd
import pytest
import typer
from hypothesis import given
from hypothesis import strategies as st

from pennylab.cli.options import parse_column_mapping
from pennylab.experiment import InputError
from tests.support.data_loading import format_notes, get_penny_counts, get_ratings, load_source, write_file

NETWORK = "A->E, B->E"
PRESENT, ABSENT = "E|A=1", "E|A=0"


@pytest.fixture
def load_content(tmp_path):
    def write_and_load(content, network=NETWORK, *, file_encoding="utf-8", name="data.csv", **options):
        return load_source(write_file(tmp_path / name, content, file_encoding), network, **options)

    return write_and_load


@pytest.mark.parametrize(
    ("name", "columns", "participant_count", "first_ratings"),
    [
        ("jspsych6", "", 2, [23, 44, 46, 47, 59, 67, 70, 90]),
        ("jspsych-named-screens", "query=screen,E_A1=item1,E_A0=item2", 1, [29, 64]),
        ("otree-wide.csv", "E_A1=judge.1.player.guess,E_A0=judge.2.player.guess", 3, [26, 66]),
        ("qualtrics-legacy.csv", "E_A1=Q1,E_A0=Q2", 3, [40, 73]),
        ("qualtrics-legacy.csv", "participant=V1,E_A1=Q1,E_A0=How likely is frost if it is cloudy?", 3, [40, 73]),
        ("qualtrics-legacy.csv", "participant=ResponseID,E_A1=Q1,E_A0=Q2", 3, [40, 73]),
        ("repeats.csv", "E_A1=day1,E_A1=day2", 2, [60, 65]),
    ],
)
def test_shared_exports_are_read(shared, name, columns, participant_count, first_ratings):
    loaded = load_source(shared / "inputs" / name, NETWORK, columns=parse_column_mapping([columns]))
    ratings = get_ratings(loaded)
    assert len(ratings) == participant_count * len(first_ratings)
    assert sorted(rating for participant, _, rating in ratings if participant == ratings[0][0]) == first_ratings
    assert "Left out" not in format_notes(loaded)


@pytest.mark.parametrize(
    ("name", "network", "columns", "message"),
    [
        ("ids-rounded-by-excel.csv", NETWORK, {}, r"line 2, column 'participant': '7.41852E\+11' .* Excel has rounded"),
        ("ratings-seven-point-99.csv", "YA->X, YB->X", {}, r"line 6, .* every rating but 99 .* --rating-scale 1-7"),
        ("ratings-pasted-twice.csv", "YA->X, YB->X", {}, "pasted twice"),
        ("network-labels.csv", NETWORK, {"network": "structure"}, '--network "collider=NETWORK; fork=NETWORK"'),
        ("network-labels.csv", None, {"network": "structure"}, '--network "collider=NETWORK; '),
        ("letter-codes.csv", NETWORK, {}, "If 'p' is a code.* --columns \"A_E1=p\""),
        ("shares.csv", "A->E", {}, "--shares-of"),
    ],
)
def test_shared_ambiguous_files_are_refused(shared, name, network, columns, message):
    with pytest.raises(InputError, match=message):
        load_source(shared / "inputs" / name, network, columns=columns)


def test_jspsych_json_is_read_alone_and_in_a_directory(shared, tmp_path):
    text = (shared / "inputs/jspsych-trials.json").read_text()
    expected = sorted(trial["response"] for trial in json.loads(text))
    assert len(expected) == 8
    assert (
        sorted(row[2] for row in get_ratings(load_source(write_file(tmp_path / "k1.json", text), NETWORK))) == expected
    )
    write_file(tmp_path / "k2.csv", "participant,query,rating\nk2,E,50\n")
    write_file(tmp_path / "settings.json", "{}")
    write_file(tmp_path / "k3.sav", "")
    loaded = load_source(tmp_path, NETWORK)
    assert loaded.datasets[0].participants == {"k1", "k2"}
    assert "2 files in other formats, such as k3.sav, settings.json" in format_notes(loaded)


@pytest.mark.parametrize(
    "network", ["Collider=A->E, B->E; fork=E->A, E->B", {"collider": NETWORK, "fork": "E->A, E->B"}]
)
def test_each_label_takes_its_own_network(shared, network):
    loaded = load_source(shared / "inputs/network-labels.csv", network, columns={"network": "structure"})
    assert {str(dataset.network).replace(" ", ""): dataset.participants for dataset in loaded.datasets} == {
        "A->E,B->E": {"k0", "k1"},
        "E->A,E->B": {"k2", "k3"},
    }


def test_shares_are_scaled_to_the_stated_number_of_pennies(shared, load_content):
    assert get_penny_counts(load_source(shared / "inputs/shares.csv", "A->E", shares_of=20))["k1"] == [6, 3, 2, 9]
    content = "participant,00,01,10,11\na,25%,0.125,0.375,0.25\n"
    assert get_penny_counts(load_content(content, "A->E", shares_of=8)) == {"a": [2, 1, 3, 2]}
    with pytest.raises(InputError, match=r"must sum to 1, got 0\.75"):
        load_content(content.replace("25%", "0"), "A->E", shares_of=8)
    with pytest.raises(InputError, match="shares_of must be an integer"):
        load_content(content, "A->E", shares_of=0)


@pytest.mark.parametrize(
    ("id_label", "preview_status", "channel", "booleans"),
    [
        ("Antwort-ID", "Umfragevorschau", "", ("Falsch", "Wahr")),
        ("ID de réponse", "Aperçu de l'enquête", "", ("Faux", "Vrai")),
        ("回答ID", "プレビュー", "preview", ("0", "1")),
    ],
)
def test_qualtrics_in_another_language(load_content, id_label, preview_status, channel, booleans):
    rows = [
        ["Status", "Finished", "ResponseId", "DistributionChannel", "E_A1"],
        ["Antworttyp", "Beendet", id_label, "Verteilungskanal", "Wie wahrscheinlich?"],
        [preview_status, booleans[1], "R_preview", channel, 50],
        ["IP-Adresse", booleans[1], "R_a", "anonymous", 70],
        ["IP-Adresse", booleans[0], "R_b", "anonymous", 60],
    ]
    assert get_ratings(loaded := load_content(rows)) == [("R_a", PRESENT, 70)]
    assert "did not finish in Qualtrics: 1" in format_notes(loaded)


@pytest.mark.parametrize("heading", ["response", "responses"])
def test_jspsych_likert_counts_from_zero(load_content, heading):
    rows = [["trial_type", "trial_index", heading], ["survey-likert", 0, json.dumps({"E_A1": 6, "E_A0": 3})]]
    for scale in (None, (1, 7)):
        with pytest.raises(InputError, match="count from 0, so seven options are --rating-scale 0-6"):
            load_content(rows, rating_scale=scale)
    assert get_ratings(load_content(rows, rating_scale=(0, 6))) == [("data", ABSENT, 50), ("data", PRESENT, 100)]


def test_jspsych_screens_with_other_names_are_skipped(load_content):
    rows = [["trial_type", "trial_index", "screen", "response"], ["html-button-response", 0, "consent", 0]]
    rows += [["html-slider-response", 1, "item1", 64]]
    loaded = load_content(rows, columns={"query": "screen", "E_A1": "item1"})
    assert get_ratings(loaded) == [("data", PRESENT, 64)]
    assert "not queries (consent)" in format_notes(loaded)


OTREE_ROUNDS = [
    [
        "participant.code",
        "participant._round_number",
        *(f"j.{n}.player.{f}" for n in (1, 2) for f in ("q", "y", "out")),
    ],
    ["a", 2, PRESENT, 70, "", ABSENT, 30, ""],
    ["b", 2, PRESENT, 60, "", ABSENT, 40, "slept"],
]


def test_otree_headings_work_as_they_stand_in_the_file(load_content):
    expected = [("a", ABSENT, 30), ("a", PRESENT, 70)]
    exclusion = {"exclusion": "j.2.player.out"}
    for columns in ({"query": "j.1.player.q", "rating": "j.1.player.y"}, {"query": "q", "rating": "player.y"}):
        assert get_ratings(load_content(OTREE_ROUNDS, columns=columns | exclusion)) == expected
    wide = {"E_A1": "j.1.player.y", "E_A0": "j.2.player.y"}
    assert get_ratings(load_content(OTREE_ROUNDS, columns=wide | exclusion)) == expected
    with pytest.raises(InputError, match=r"no column 'j\.3\.player\.y'\. Did you mean 'j\.\d\.player\.y'"):
        load_content(OTREE_ROUNDS, columns=wide | {"E_A0": "j.3.player.y"})


def test_otree_2_has_only_one_round_number(load_content):
    header = ["participant.code", "participant._round_number", "subsession.round_number", "player.E_A1"]
    assert get_ratings(load_content([header, ["a", 1, 1, 70]])) == [("a", PRESENT, 70)]


@pytest.mark.slow
@given(
    st.sampled_from(
        [
            "How likely, if so?",
            "P(E | A=1, B=0)",
            "E|A=1,B=0",
            "p = ?",
            "rt",
            "query",
            "A_E1",
            "Frage 1 - Zeit",
            "order",
        ]
    ),
    st.booleans(),
)
def test_any_heading_can_be_mapped_as_it_stands(load_content, heading, is_first):
    entries = [f"E_A1={heading}", "E_A0=Q2"] if is_first else ["E_A0=Q2", f"E_A1={heading}"]
    columns = parse_column_mapping([",".join(entries)])
    loaded = load_content([["participant", heading, "Q2"], ["a", 70, 30]], columns=columns)
    assert get_ratings(loaded) == [("a", ABSENT, 30), ("a", PRESENT, 70)]


def test_the_columns_option_takes_quotes_and_refuses_an_entry_with_no_heading():
    assert parse_column_mapping(['rating="y, n=3",query=q,']) == {"rating": ["y, n=3"], "query": ["q"]}
    with pytest.raises(typer.BadParameter):
        parse_column_mapping(["rating"])


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"exclusion": "droped"}, "no column 'droped'. Did you mean 'dropped'?"),
        ({"network": "structure"}, "no column 'structure'"),
        ({"rating": ["rating", "dropped"]}, "must map 'rating' onto one heading"),
        ({"E_A1": "p", "E_A0": "p"}, "maps both 'E_A1' and 'E_A0' onto 'p'"),
        ({"rt": "rating"}, "--columns maps the column 'rating' onto 'rt'"),
        ({"score": "rating"}, "Cannot map a column onto 'score'"),
    ],
)
def test_a_wrong_mapping_is_refused(load_content, columns, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_content("participant,query,rating,dropped\na,E,50,yes\n", columns=columns)


def test_codes_that_differ_in_letter_case_map_onto_different_queries(load_content):
    loaded = load_content("participant,query,rating\nk,a,70\nk,A,30\n", columns={"E_A1": "a", "E_A0": "A"})
    assert get_ratings(loaded) == [("k", ABSENT, 30), ("k", PRESENT, 70)]


def test_headings_with_given_or_a_single_term_are_queries(load_content):
    loaded = load_content("participant,A given E=1,A=0\nk,70,40\n")
    assert get_ratings(loaded) == [("k", "A=0", 40), ("k", "A|E=1", 70)]


@pytest.mark.parametrize(("encoding", "participant"), [("shift_jis", "山田太郎"), ("cp1251", "Иван")])
def test_a_stated_encoding_is_used(load_content, encoding, participant):
    content = f"participant,E_A1\n{participant},70\n"
    assert get_ratings(load_content(content, file_encoding=encoding, encoding=encoding)) == [(participant, PRESENT, 70)]
    for wrong, message in (("utf-8", "is not text in utf-8"), ("klingon", "got 'klingon'")):
        with pytest.raises(InputError, match=message):
            load_content(content, file_encoding=encoding, encoding=wrong)


@pytest.mark.parametrize(("name", "advice"), [("a.sav", "In SPSS"), ("a.RData", "write.csv"), ("a.rda", "write.csv")])
def test_a_statistics_programs_file_is_refused_with_the_conversion(tmp_path, name, advice):
    for source in (write_file(tmp_path / name, "\0"), tmp_path):
        with pytest.raises(InputError, match=advice):
            load_source(source, NETWORK)


@pytest.mark.parametrize("scale", [(0, float("inf")), (float("-inf"), 1), (0, float("nan")), (7, 1), (-1e308, 1e308)])
def test_a_rating_scale_must_be_finite_and_ascending(load_content, scale):
    with pytest.raises(InputError, match="rating_scale must be two finite numbers"):
        load_content("participant,E_A1\na,70\n", rating_scale=scale)


@pytest.mark.parametrize("participant", ["7,41852E+11", "5E+23", "741852963741852000", "#NAME?"])
def test_an_id_that_a_spreadsheet_damaged_is_refused(load_content, participant):
    with pytest.raises(InputError, match="rounded or replaced"):
        load_content([["participant", "E_A1"], [participant, 70]])


@pytest.mark.parametrize("outliers", [[99, 99, 98, 88], [44]])
def test_codes_and_typos_do_not_hide_a_short_scale(load_content, outliers):
    rows = [["participant", "E_A1"], *enumerate([*range(11), *range(11), *outliers])]
    with pytest.raises(
        InputError, match=f"line 24, column 'E_A1': every rating but {outliers[0]}.*--rating-scale 0-10"
    ):
        load_content(rows)
    assert len(get_ratings(load_content(rows, rating_scale=(0, 100)))) == 22 + len(outliers)


def test_one_participants_pasted_rows_are_refused_unless_they_are_numbered(load_content):
    rows = [["a", query, rating] for query, rating in zip(["A", "B", "E", PRESENT], [30, 40, 50, 60], strict=True)]
    rows = [*rows, ["b", "A", 50], ["b", "A", 50], *rows, ["c", "A", 70]]
    with pytest.raises(InputError, match=r"line 8, .* participant 'a' occurs more than once"):
        load_content([["participant", "query", "rating"], *rows])
    numbered = [["participant", "query", "rating", "trial"], *([*row, index] for index, row in enumerate(rows))]
    assert len(get_ratings(load_content(numbered))) == len(rows)


def test_a_missing_choice_is_left_out_and_counted():
    table = pd.DataFrame({"participant": ["a", "b"], "cases": "none: 3; A E: 2", "choice": ["taught", "NA"]})
    loaded = load_source(table, NETWORK)
    assert loaded.datasets[0].participants == {"a"}
    assert "Left out of choices: 1 missing answer." in format_notes(loaded)


def test_a_labs_own_column_called_usable_does_not_imply_percentages(load_content):
    with pytest.raises(InputError, match="--rating-scale 1-7"):
        load_content("participant,usable,E_A1,E_A0\na,yes,6,2\n")


def test_a_later_download_that_is_appended_to_an_earlier_one_is_refused(load_content):
    earlier = "participant,E_A1,E_A0\na,70,30\nb,60,20\n"
    with pytest.raises(InputError, match="line 5: the header and the rows from line 2 are repeated"):
        load_content(f"{earlier}{earlier}c,55,44\n")


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        ("participant,Q1,Q1\na,70,30\n", {"E_A1": "Q1"}, "more than one column called 'Q1'"),
        ("participant.code,a.1.player.y,b.1.player.y\nk,70,30\n", {"E_A1": "y"}, "a.1.player.y, b.1.player.y"),
        ('trial_type,trial_index,response\nsurvey,0,"{""first"":30}"\n', {"E_A1": "frist"}, "Did you mean 'first'"),
        ("participant,state,pennies\na,p,20\n", {}, "--columns A1_B1_E1=CODE"),
    ],
)
def test_an_unclear_heading_or_code_is_refused_with_the_choices(load_content, content, columns, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_content(content, columns=columns)


def test_the_command_passes_on_the_reading_options(cli, shared, tmp_path):
    def run_fit(source, network, *options, **expected):
        return cli(
            "fit", source, "--network", network, *options, "--models=normative", "--no-report", "--out=out", **expected
        )

    repeats = write_file(tmp_path / "repeats.csv", 'Имя,"день, 1",день 2\nИван,60,65\n', "cp1251")
    run_fit(repeats, NETWORK, "--encoding=cp1251", "--columns=participant=Имя,E_A1=день, 1,E_A1=день 2")
    assert pd.read_csv("out/fits.csv")[["participant", "n"]].to_numpy().tolist() == [["Иван", 2]]
    run_fit(shared / "inputs/shares.csv", "A->E", "--shares-of=50")
    assert pd.read_csv("out/fits.csv")["participant"].tolist() == ["k1", "k2"]
    run_fit(shared / "inputs/network-labels.csv", f"collider={NETWORK}; fork=E->A, E->B", "--columns=network=structure")
    assert pd.read_csv("out/fits.csv")["network"].nunique() == 2
    run_fit(shared / "inputs/two-ratings-each.csv", NETWORK, "--rating-scale=0-inf", fails="got 0-inf")
