import pandas as pd
import pytest

from pennylab.analysis.statistics.contrasts import Contrasts, compute_contrast_scores
from pennylab.experiment import Network

NETWORK = Network.parse("A->E, B->E")


def test_queries_that_mention_an_unknown_variable_form_a_markov_contrast():
    ratings = pd.DataFrame({"participant": "a", "query": ["A|B=1,E=?", "A|B=0,E=?"], "rating": [70, 45]})
    contrasts = Contrasts(NETWORK, ratings["query"])
    assert [contrast.question for contrast in contrasts.markov] == ["P(A | E=?, B)"]
    assert compute_contrast_scores(contrasts.compute_type_means(ratings), contrasts.markov).tolist() == [25]


def test_a_contrast_never_pairs_a_query_that_mentions_a_variable_with_one_that_does_not():
    assert not Contrasts(NETWORK, ["A|B=1,E=?", "A|B=0"]).markov
    assert len(Contrasts(NETWORK, ["A|B=1,E=?", "A|B=0,E=?", "A|B=1", "A|B=0"]).markov) == 2


@pytest.mark.parametrize("unknown", ["A|E=1", "A|E=1,B=?"])
def test_explaining_away_takes_either_form_of_the_unknown_level(unknown):
    (contrast,) = Contrasts(NETWORK, ["A|E=1,B=1", unknown, "A|E=1,B=0"]).explaining_away
    assert list(contrast.types.items()) == [("absent", "A|E=1,B=0"), ("unknown", unknown), ("present", "A|E=1,B=1")]
