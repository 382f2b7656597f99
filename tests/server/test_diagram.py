"""Line breaking in the labels of a drawn diagram."""

import re

import pytest

from pennylab.server import create_app
from tests.support.http_client import HttpParticipant

STUDY = """
title: Labels
network: A -> E
steps: [{kind: pennies}, {kind: debrief}]
domains:
  d:
    variables: {A: {name: a, present: %s, absent: none}, E: {name: e, present: E, absent: no E}}
    mechanisms: {A -> E: It does.}
"""


@pytest.mark.parametrize(
    "expected",
    [
        ["Hohes ", "Religionsinteresse"],
        ["Kraftfahrzeughaftpflichtversicherung"],
        ["Starke Nord-Süd-", "Wanderungsbewegung"],
        ["高い血清 ", "cholesterolemia"],
        ["非常に高い退職後", "の貯蓄率"],
        ["อัตราดอกเบี้ยเงินฝาก", "ธนาคารสูง"],
    ],
)
def test_labels_break_only_where_their_script_allows(tmp_path, expected):
    (tmp_path / "study.yaml").write_text(STUDY % "".join(expected), "utf-8")
    app = create_app(tmp_path)
    lines = re.findall(r"<text[^>]*>(.*?)</text>", HttpParticipant(app.test_client()).html)
    app.extensions["database"].close()
    assert lines == [*map(str.strip, expected), "E"]
