"""The CSV table of items."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pennylab.experiment.study.loader import load_stored_study
from tests.support.designs import DESIGN_BASE, list_issues, load_design, write_design
from tests.support.studies import make_study

ITEMS = "items: {repeat: [instructions, ratings], file: items.csv}\n"
TABLE = """item,R,R -> W,strength[R->W],{hint},notes
café,dew,"Dew forms, slowly.",0.25,Look.,mine
pond,mist,Mist settles.,50%,Think.,
"""


def describe_items(study):
    contexts = [context for step, context in study.iter_trial_settings(study.cells[0]) if step.kind == "ratings"]
    return [
        (c.item, c.describe_value("R"), c.get_mechanism(c.network.links[0]), c.instructed, c.words["hint"])
        for c in contexts
    ]


@pytest.mark.parametrize(
    "table",
    [
        TABLE,
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        TABLE.replace("\n", "\r"),
        TABLE.replace(",", ";").replace("forms;", "forms,").replace("0.25", "0,25"),
        TABLE.replace(",", "\t").replace("forms\t", "forms,"),
        "\n,,,\n" + TABLE.replace("\n", ",,\n,,,\n"),
        "My items,,\n" + TABLE,
        TABLE.replace("item,R,R -> W,strength[R->W]", "Item , r,r→w,Strength [R -> W]").replace(",dew", ",\xa0dew "),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, table):
    study = load_design(tmp_path, ITEMS, {"R=1]": "R=1]\n    text: '{hint}'"}, table)
    assert describe_items(study) == [
        ("café", "high dew", "Dew forms, slowly.", {"strength[R->W]": 0.25}, "Look."),
        ("pond", "high mist", "Mist settles.", {"strength[R->W]": 0.5}, "Think."),
    ]
    assert describe_items(load_stored_study(study.files)) == describe_items(study)


@given(st.text('ab ,;\t"\né', min_size=1).map(lambda text: f"x{text}y"), st.sampled_from(",;\t"))
def test_any_cell_survives_quoting(text, delimiter):
    table = io.StringIO()
    csv.writer(table, delimiter=delimiter).writerows([["item", "intro"], ["a", text]])
    study = load_stored_study({"study.yaml": (DESIGN_BASE + ITEMS).encode(), "items.csv": table.getvalue().encode()})
    assert study.items["a"].intro == text


def test_an_item_has_its_own_network_and_queries(tmp_path):
    table = 'item,network,steps.ratings.queries\na,,\nb,S -> W,"W|S=1\nS|W=1"\n'
    study = load_design(tmp_path, ITEMS, table=table)
    rated = [(str(c.network), s.queries) for s, c in study.iter_trial_settings(study.cells[0]) if s.kind == "ratings"]
    assert rated == [("R->W, S->W", ["W|R=1"]), ("S->W", ["W|S=1", "S|W=1"])]


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("name,R\na,dew\n", "one of them should be 'item'"),
        ("item,R\n", "Row 1: The table has no items"),
        ("item,intor\na,Hi.\nb,Ho.\n", "Row 1, column B (intor): There is no such column. Did you mean 'intro'?"),
        ("item,R,r.name\na,dew,fog\n", "Row 1, column C (r.name): An earlier column"),
        ("item,W -> R\na,Odd.\n", "column B (W -> R): The network has no link W->R"),
        ("item,R\na,dew\n\na,fog\n", "Row 4, column A (item): Row 2 also has the item 'a'"),
        ("item,R\n,dew\n", "Row 2, column A (item): The item has no name"),
        ("item,intro\na,Wet, cold\n", "Row 2, column C: This cell's column has no heading"),
        ("item,intro\na,#NAME?\n", "Row 2, column B (intro): '#NAME?' is a spreadsheet's error"),
        ('item,intro\na,"Open\nb,Hi.\n', "Row 2 is not valid CSV"),
        (
            'item,intro,base_rate[R]\na,"Two\nlines",0.2\nb,,20\n',
            "Row 3, column C (base_rate[R]): 'R' should be a prob",
        ),
        ("item,R,intro\na,dew,About {Q}\n", "Row 2, column C (intro): Cannot fill in {Q}"),
        ("item,intro\na,![A map](map.png)\n", "Row 2, column B (intro): There is no file map.png"),
        ("item,R\na,**dew**\n", "Row 2, column B (R): '**dew**' would be shown as typed"),
        ("item,R.present,R.absent\na,dew,no dew\nb,fog,\n", "Row 3, column B (R.present): R has 'present:'"),
        ('item,network,Z,Z -> W\na,"R -> W, Z -> W",dew,\n', "Row 2, column D (Z -> W): A mechanism is missing"),
        ("item,network\na,R => W\n", "Row 2, column B (network): Cannot read"),
        ("item,steps.ratings.repeats\na,many\n", "Row 2, column B (steps.ratings.repeats): 'repeats' should be"),
        ("item,R\ncafé,dew\n".encode("cp1252"), "save it as 'CSV UTF-8'"),
        ("item,R\na,dew\n".encode("utf-16-le"), "save it as 'CSV UTF-8'"),
        ("item\n" + "".join(f"i{index}\n" for index in range(501)), "The limit is 500 items"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else None,
)
def test_a_mistake_names_its_row_and_column(tmp_path, table, expected):
    [issue] = list_issues(write_design(tmp_path, ITEMS, table=table))
    assert issue.file.endswith("items.csv") and expected in issue.message


@pytest.mark.parametrize(
    ("row", "expected"), [("pond", "has no materials"), ("pond,,,,a,b,c,d,e,f", "mechanism is missing")]
)
def test_materials_that_an_item_lacks_are_reported_at_its_row(tmp_path, row, expected):
    with (make_study(tmp_path, "many-items") / "items.csv").open("a") as file:
        file.write(row)
    issues = list_issues(tmp_path)
    assert issues and all(issue.message.startswith("Row 14") and expected in issue.message for issue in issues)
