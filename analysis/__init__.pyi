from .models import DistributionModel, Model, Parameter, World
from .models.prediction import predict, response_distribution, run_chains
from .power_analysis import Design, Power, power
from .results import Results, fit
from .statistics.hypothesis_tests import t_test
from .submodels import frame, frame_hmm, frame_paper
from .tasks.contingency.measures import compute_causal_strength
from .tasks.interventions.information import compute_information_gain

__all__ = [
    "Design",
    "DistributionModel",
    "Model",
    "Parameter",
    "Power",
    "Results",
    "World",
    "compute_causal_strength",
    "compute_information_gain",
    "fit",
    "frame",
    "frame_hmm",
    "frame_paper",
    "power",
    "predict",
    "response_distribution",
    "run_chains",
    "t_test",
]
