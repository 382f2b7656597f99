import pytest
from pandas.testing import assert_frame_equal

from pennylab.analysis import fit
from pennylab.analysis.report import methods_text
from pennylab.analysis.tasks import base
from pennylab.experiment import Network
from tests.support.synthetic_data import as_table, make_answers

NETWORK = Network.parse("A->E, B->E")


@pytest.mark.slow
def test_only_the_refits_of_a_large_study_use_a_sample(monkeypatch, tmp_path):
    table = as_table(NETWORK, "ratings", make_answers(NETWORK, "ratings", 12, seed=3))
    for module in (base, methods_text):
        monkeypatch.setattr(module, "MAX_REFIT_PARTICIPANTS", 5)
    results = fit(table, NETWORK, twins=2)
    results.write(tmp_path)

    assert results.rival_fits["participant"].nunique() == 5 and set(results.ranking["n"]) == {5}
    assert results.fits["participant"].nunique() == 12 and set(results.comparison["n"]) == {12}
    assert set(results.sampler_tests["n"]) == {12}
    assert "a random sample of 5 participants" in (tmp_path / "tables/methods.txt").read_text("utf-8")
    assert_frame_equal(fit(table, NETWORK, twins=2).rival_fits, results.rival_fits)
