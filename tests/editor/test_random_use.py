"""Whatever controls are used, in whatever order, the editor answers, and undo leads back to the original bytes."""

import html
import json
import re
from random import Random

import pytest

from pennylab.experiment.study.scaffold import TEMPLATES
from pennylab.server.editor.study_store import StudyStore
from tests.support.editor_client import EditorClient

EDIT_COUNT = 5
CONTROL = re.compile(r'<(\w+)([^>]*)data-action="(\w+)" data-path="([^"]*)" data-argument="([^"]*)"([^>]*)>')
TEXTS = [
    "",
    "0",
    "3",
    "0.5",
    "rain",
    "A",
    "{A}",
    "# note: 'x'",
    "two\nlines",
    "A -> B",
    "ratings",
    "Größe",
    "![](x.png)",
]


def use_random_control(editor, url, random):
    page = editor.get_page(url)
    revealed = random.sample(ids := re.findall('data-open="(.*?)"', page), min(len(ids), 3))
    page = editor.get_page(
        url := url + ("&" if "?" in url else "?") + "&".join(f"open={field_id}" for field_id in revealed)
    )
    controls = list(CONTROL.finditer(page))
    action = random.choice(sorted({control[3] for control in controls}))
    control = random.choice([control for control in controls if control[3] == action])
    following = page[control.end() :]
    if control[1] == "select":
        value = html.unescape(random.choice(re.findall('value="(.*?)"', following.partition("</select>")[0]) or [""]))
    elif control[1] == "div":
        value = [
            name for name in re.findall('value="(.*?)"', following.partition("</div>")[0]) if random.random() < 0.5
        ]
    elif control[1] == "button":
        value = "".join(re.findall(' value="(.*?)"', control[2]))
    else:
        value = random.choice(TEXTS)
    body = {"action": action, "path": json.loads(html.unescape(control[4])), "argument": html.unescape(control[5])}
    response = editor.http.post(f"/secret/{url}", json=body | {"revision": editor.get_revision(), "value": value})
    assert response.status_code in (200, 422) and "<main" in response.text, (body, value)
    assert "would not read back" not in response.text and "cannot be read" not in response.text, (body, value)


@pytest.mark.slow
@pytest.mark.parametrize("template", TEMPLATES)
def test_random_use_never_breaks_a_page_and_can_be_undone(tmp_path, template):
    editor, random = EditorClient(tmp_path, template), Random(template)
    original = StudyStore(tmp_path).read_files()
    for _ in range(EDIT_COUNT):
        use_random_control(editor, random.choice(editor.list_urls()), random)
    while 'data-action="undo" aria-disabled="true"' not in editor.send_edit("undo"):
        pass
    assert StudyStore(tmp_path).read_files() == original
