"""Small studies with factors and items, for tests."""

from pennylab.experiment import StudyError, load_study

DESIGN_BASE = """title: Lawns
network: R -> W, S -> W
domains:
  lawns:
    variables: {R: rain, S: sprinklers, W: wetness}
    mechanisms: {R -> W: Rain falls., S -> W: Sprinklers spray.}
steps:
  - kind: page
    text: Welcome.
  - kind: instructions
  - kind: ratings
    queries: [W|R=1]
  - kind: debrief
"""


def write_design(study_directory, settings, edits=None, table=None):
    """Writes DESIGN_BASE with `edits`, followed by `settings`. `table` is the content of items.csv."""
    text = DESIGN_BASE
    for old, new in (edits or {}).items():
        assert old in text
        text = text.replace(old, new, 1)
    study_directory.mkdir(exist_ok=True)
    (study_directory / "study.yaml").write_text(text + settings, "utf-8")
    if table is not None:
        (study_directory / "items.csv").write_bytes(table if isinstance(table, bytes) else table.encode())
    return study_directory


def load_design(study_directory, settings, edits=None, table=None):
    return load_study(write_design(study_directory, settings, edits, table))


def list_issues(study_directory):
    try:
        load_study(study_directory)
    except StudyError as error:
        return error.problems
    return []
