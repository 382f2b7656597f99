"""Lengths are bounded before any pattern is matched."""

import pytest

from pennylab.experiment import InputError, Network, Query, load_study
from pennylab.experiment.causal.network import ARROW
from pennylab.experiment.steps.base import MAX_FIELD_LENGTH, InvalidResponseError, expect_fields, parse_integer


def test_long_form_fields_are_refused(study):
    loaded = load_study(study)
    context = loaded.get_context(loaded.cells[0])
    assert parse_integer(context, {"rating": "5.00"}, "rating", 0, 100) == 5
    with pytest.raises(InvalidResponseError, match="whole number"):
        parse_integer(context, {"rating": "5." + "0" * 20_000}, "rating", 0, 100)
    with pytest.raises(InvalidResponseError):
        expect_fields(context, {"rating": "5" * (MAX_FIELD_LENGTH + 1)}, ["rating"])


def test_a_long_query_is_refused():
    with pytest.raises(InputError, match="The limit is 10000"):
        Query.parse("A|E=1" + " " * 20_000, Network.parse("A->E"))


def test_an_arrow_is_matched_only_from_its_first_hyphen():
    """Retrying from every hyphen takes quadratic time."""
    assert ARROW.match("--->")
    assert not ARROW.match("--->", 1)
