import io
import re
from pathlib import Path

import pandas as pd
import pytest

from pennylab.analysis import fit
from pennylab.experiment import InputError
from tests.support.networks import COLLIDER

RATINGS = """participant,query,rating
Zoë,"YA|X=1,YB=1",70
Zoë,YA|X=1,72.5
Zoë,YA|YB=0,40
007,YA|X=1,60
007,YA|YB=0,35
"""
PENNIES = "participant,YA,YB,X,pennies\na,0,0,0,20\na,1,0,1,10\na,1,1,1,20\nb,0,0,0,25\nb,1,1,1,25\n"
EUROPEAN = pd.read_csv(io.StringIO(RATINGS), dtype={"participant": str}).to_csv(sep=";", decimal=",", index=False)


@pytest.fixture
def fit_content(tmp_path):
    def write_and_fit(content, **options):
        file = tmp_path / "data.csv"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return fit(file, COLLIDER, models="normative", **options).fits

    return write_and_fit


@pytest.mark.parametrize("name", ["european", "typed", "wide", "survey-export", "proportions"])
def test_the_shared_awkward_files_read_as_the_clean_one(shared, name):
    scale = (0, 1) if name == "proportions" else None
    clean = fit(shared / "inputs/ratings.csv", COLLIDER).fits
    assert sorted(set(clean["participant"])) == ["007", "7", "NA"]
    assert fit(shared / f"inputs/ratings-{name}.csv", COLLIDER, rating_scale=scale).fits.equals(clean)


@pytest.mark.slow
def test_the_other_shared_files(cli, shared):
    def run_fit(name, **expect):
        return cli("fit", shared / f"inputs/{name}.csv", "--network", COLLIDER, "--out", name, "--no-report", **expect)

    assert "2 missing answers" in run_fit("ratings-missing").out
    run_fit("ratings-proportions", fails="--rating-scale 0-1")
    run_fit("ratings-out-of-range", fails="line 14, column 'rating': -99")
    run_fit("pennies")
    run_fit("pennies-sparse")
    assert Path("pennies/fits.csv").read_text() == Path("pennies-sparse/fits.csv").read_text()


@pytest.mark.parametrize(
    "content",
    [
        EUROPEAN,
        EUROPEAN.encode("cp1252"),
        EUROPEAN.replace(";", "\t").encode("utf-16"),
        f"sep=;\nPilot, spring\n\n{EUROPEAN};;\nExported from the lab's computer\n",
        RATINGS.replace("\n", "\r"),
        RATINGS.replace("\n", ",,\r\n").encode("utf-8-sig"),
        RATINGS.replace("participant,query,rating", " Participant , QUERY,Rating"),
        RATINGS.replace("007,YA|X", "participant,query,rating\n007,YA|X"),
        "\n".join(f'"{number or ""}",{line}' for number, line in enumerate(RATINGS.splitlines())),
    ],
)
def test_files_as_spreadsheets_save_them(fit_content, content):
    assert fit_content(content).equals(fit_content(RATINGS))


def test_a_workbook_and_a_dataframe_read_as_the_file(fit_content, tmp_path):
    table = pd.read_csv(io.StringIO(RATINGS), dtype={"participant": str})
    table.to_excel(tmp_path / "data.xlsx", startrow=2, index=False)
    for source in (table, table.set_index("participant"), tmp_path / "data.xlsx"):
        assert fit(source, COLLIDER, models="normative").fits.equals(fit_content(RATINGS))


def test_an_empty_count_is_zero_only_if_the_sheet_is_full(fit_content):
    assert fit_content(PENNIES.replace("a,0,0,0,20", "a,0E+00,FALSE,0.0,２０")).equals(fit_content(PENNIES))
    assert fit_content(PENNIES + "a,0,1,0,\n").equals(fit_content(PENNIES))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (RATINGS.replace("72.5", "seventy"), "line 3, column 'rating': 'seventy' is not a number"),
        (RATINGS.replace("72.5", "72,5"), "line 3: there are more values"),
        (RATINGS.replace("72.5", "1e999"), "line 3, column 'rating': 1e999 is outside"),
        (RATINGS.replace("YA|YB=0", "YA|Z=0"), "line 4, column 'query'"),
        (RATINGS.replace("007,YA|X", ",YA|X"), "line 5, column 'participant': it is empty"),
        (RATINGS.replace("Zoë,YA|X", "zoë,YA|X"), "differ only in letter case"),
        (RATINGS.replace("60", "0.6").replace("35", "0.35"), "participant '007' all lie between 0 and 1"),
        ("participant,query,rating\na,X,2\na,YA,7\n", "--rating-scale 1-7"),
        (RATINGS.replace("participant", "subject"), "--columns participant=HEADING"),
        (RATINGS.replace("rating", "ratings"), "Did you mean 'ratings'?"),
        (RATINGS.replace("rating", "rating,rating"), "more than one column"),
        ("participant,query,rating\n", "nothing to fit"),
        ("", "no header"),
        ("participant,YA|X=1\na,60\nb,40\nMean,50\n", "line 4, column 'participant': 'Mean' looks like a summary"),
        (PENNIES.replace(",10", ",9.5"), "line 3, column 'pennies': 9.5 is not a whole number"),
        (PENNIES.replace(",10", ","), "line 3, column 'pennies': the count is missing"),
        (PENNIES.replace("a,1,0,1", "a,2,0,1"), "line 3, column 'YA': '2' is neither 0 nor 1"),
        (PENNIES + "a,1,1,1,3\n", "line 7, column 'pennies': this participant already has a count"),
        ("participant,query,rating,simulated\na,X,50,True\nb,X,50,False\n", "Some of these rows are simulated"),
    ],
)
def test_bad_data_name_their_cause_and_location(fit_content, content, message):
    with pytest.raises(InputError, match=re.escape(message)):
        fit_content(content)


def test_a_network_that_contradicts_the_file_is_refused(fit_content):
    with pytest.raises(InputError, match=r"line 2, column 'network'.*Leave out --network"):
        fit_content('participant,query,rating,network\na,X,50,"X->YA, X->YB"\n')
