"""Short studies with one experience or interventions step."""

from pathlib import Path

STUDY = """title: Learning
network: {network}
{settings}
steps:
{steps}
  - kind: debrief
    text: Thank you.
domains:
  lamps:
    variables:
      A: {{name: red, present: red on, absent: red off}}
      B: {{name: blue, present: blue on, absent: blue off}}
      C: {{name: gold, present: gold on, absent: gold off}}
    mechanisms: {{}}
"""
NUMBERS = "numbers: {base_rate: 50%, strength: 50%, background: 20%}"
CHAIN_OR_FORK = "A -> B, B -> C vs A -> B, A -> C"
BONUS = "{kind: accuracy_bonus, amount: 2, currency: $}"


def write_study(study_directory, *steps, network="A -> C, B -> C", settings=NUMBERS):
    """Each of `steps` is a YAML flow mapping."""
    Path(study_directory).mkdir(parents=True, exist_ok=True)
    text = STUDY.format(network=network, settings=settings, steps="\n".join(f"  - {step}" for step in steps))
    Path(study_directory, "study.yaml").write_text(text, "utf-8")
    return study_directory


def format_interventions_step(settings="", problem=CHAIN_OR_FORK):
    return f'{{kind: interventions, problems: {{first: "{problem}"}}, {settings}}}'
