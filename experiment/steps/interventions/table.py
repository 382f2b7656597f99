"""The tidy table of the interventions step."""

from ...table_schema import TableSchema

TABLE = TableSchema(
    "interventions",
    "one test, or the choice of a network that ends a problem",
    {
        "problem": "The problem's name in the study file.",
        "problem_number": "The position of the problem in its step, from 1.",
        "candidates": "The networks that were offered, by role, in the order of the screen, with vs between them.",
        "base_rate": "How often a variable with no cause is present.",
        "strength": "How often a link works.",
        "background": "How often an effect is present without its causes.",
        "set_to": "The values to which a variable could be set: present, absent or either.",
        "test": "The position of the test in its problem, from 1. Empty for the choice of a network.",
        "intervention": "What they set, such as do(A=1). Empty for the choice of a network.",
        "outcome": "The values that they then saw, such as A=1,B=0,C=1.",
        "true_network": "The candidate that produced the outcomes.",
        "chosen_network": "The candidate that they picked. Empty for a test.",
        "correct": "True if they picked the true network. Empty for a test.",
    },
)
