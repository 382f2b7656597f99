"""The networks among which each choice was made."""

import json

import pandas as pd

from ....experiment import InputError, Network
from ....experiment.steps.network_choice import TAUGHT, build_candidates, parse_rival

Options = dict[str, Network]  # by name


def get_option_texts(answers: pd.DataFrame) -> pd.Series:
    """The column `options`, with "" where the data do not list them."""
    return answers.reindex(columns=["options"])["options"].fillna("").astype(str)


def resolve_options(network: Network, answers: pd.DataFrame) -> dict[str, Options] | None:
    """Map each text of `get_option_texts` to its options, where "" stands for the step's default ones.

    Return None if a choice without listed options is not a default one, so that the options are unknown.
    """
    resolved = {}
    for text, choices in answers["choice"].groupby(get_option_texts(answers)):
        options = _parse_options(str(text), network) if text else build_candidates(network, {})
        if unknown := sorted(set(choices) - options.keys()):
            if not text:
                return None
            raise InputError(f"The choice '{unknown[0]}' is not among the options of its row: {', '.join(options)}.")
        resolved[str(text)] = options
    return resolved


def _parse_options(text: str, network: Network) -> Options:
    try:
        options = {name: parse_rival(network, links) for name, links in json.loads(text).items()}
    except (ValueError, AttributeError, RecursionError, InputError) as error:
        example = json.dumps({TAUGHT: str(network), "no links": "none"})
        raise InputError(f"Cannot read the options '{text[:200]}': {error} Write them like {example}.") from None
    if TAUGHT not in options or len(options) < 2:
        raise InputError(f"The options '{text}' must name the network '{TAUGHT}' and at least one rival.")
    return options
