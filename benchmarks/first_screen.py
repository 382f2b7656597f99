"""False alarm rates of the Markov test and of the test of absolute fit, in studies of 48 simulated people."""

import argparse

import numpy as np
import pandas as pd

from pennylab.analysis.fitting.model_fit import FitOptions
from pennylab.analysis.inference.model_assessment import ModelAssessment
from pennylab.analysis.models import find_models
from pennylab.analysis.statistics.hypothesis_tests import SIGNIFICANCE
from pennylab.analysis.statistics.markov import run_markov_test
from pennylab.analysis.tasks.base import fit_task
from pennylab.analysis.tasks.registry import BOOTSTRAP_TASKS
from pennylab.experiment import Network
from tests.support.simulated_studies import MODEL_PARAMETERS, simulate_answers

STUDY_SIZE = 48
NETWORKS = ("A->E, B->E", "C->A, C->B", "A->B->C")


def measure_markov_test(study_count: int) -> None:
    for name, task in BOOTSTRAP_TASKS.items():
        compute_scores = task.get_effect("markov").compute_contrast_scores
        assert compute_scores
        for network in NETWORKS:
            answers = simulate_answers(name, "normative", network, STUDY_SIZE * study_count)
            p_values = [
                run_markov_test(compute_scores(Network.parse(network), study), task.resolution).p
                for _, study in answers.groupby(answers["participant"] // STUDY_SIZE)
            ]
            print(f"Markov, {name}, {network}: {np.mean(np.array(p_values) < SIGNIFICANCE):.3f}", flush=True)


def measure_absolute_fit(study_count: int) -> None:
    network = Network.parse(NETWORKS[0])
    for name, task in BOOTSTRAP_TASKS.items():
        for model in MODEL_PARAMETERS:
            answers = simulate_answers(name, model, network, STUDY_SIZE * study_count)
            task_fit = fit_task(task, network, answers, FitOptions(find_models([model]), fast_search=True))
            studies = (pd.RangeIndex(STUDY_SIZE) + STUDY_SIZE * index for index in range(study_count))
            p_values = [ModelAssessment(task_fit.select_participants(study)).absolute_fit["p"][0] for study in studies]
            pooled = ModelAssessment(task_fit).absolute_fit.iloc[0]
            print(
                f"Absolute fit, {name}, {model}: {np.mean(np.array(p_values) < SIGNIFICANCE):.3f}; all studies pooled: "
                f"p = {pooled['p']:.3f}, clearest error {pooled['observed'] - pooled['fitted']:.2f}",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--markov-studies", type=int, default=400)
    parser.add_argument("--fit-studies", type=int, default=50)
    arguments = parser.parse_args()
    measure_absolute_fit(arguments.fit_studies)
    measure_markov_test(arguments.markov_studies)
