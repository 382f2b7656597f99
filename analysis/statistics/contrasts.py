"""The pairs of judgments that test a network's independences, and explaining away."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import pandas as pd

from ...experiment import Network, Query
from ...experiment.causal.graph_analysis import group_equivalent_queries, is_d_separated
from .competition import Competition, find_competitions
from .markov import ContrastScores, compute_covariances
from .phi import compute_agreement


@dataclass(frozen=True)
class Contrast:
    """Judgments of `target` that differ only in what is known of `varied`. Its value is the first minus the last."""

    target: str
    held: tuple[tuple[str, int], ...]
    varied: str
    types: dict[str, str]  # from "absent", "unknown" or "present" to the type of query
    mentioned: tuple[str, ...] = ()  # variables that all of its queries point out as unknown

    @property
    def question(self) -> str:
        terms = [*(f"{name}={value}" for name, value in self.held), *(f"{name}=?" for name in self.mentioned)]
        return f"P({self.target} | {', '.join([*terms, self.varied])})"


class Contrasts:
    """The contrasts that the given queries allow. Queries that are equal up to a symmetry count as one type."""

    def __init__(self, network: Network, texts: Iterable[str]) -> None:
        queries = {text: Query.parse(text, network) for text in texts}
        variants = {
            (query, varied): _build_variants(network, query, varied)
            for query in sorted(queries.values())
            if query.value and query.is_simple
            for varied, _ in query.given
        }
        types = group_equivalent_queries(
            network, [*queries.values(), *(q for pairs in variants.values() for _, q in pairs)]
        )
        self.type_by_query = {text: str(types[query]) for text, query in queries.items()}
        asked_types = set(self.type_by_query.values())
        competing = {(frozenset(each.causes), each.effect): each for each in find_competitions(network)}
        markov: dict[str, Contrast] = {}
        explaining_away: dict[str, Contrast] = {}
        for (query, varied), pairs in variants.items():
            levels = {level: str(types[variant]) for level, variant in pairs if str(types[variant]) in asked_types}
            if not {"absent", "present"} <= levels.keys():
                continue
            held = tuple(term for term in query.given if term[0] != varied)
            contrast = Contrast(query.target, held, varied, levels, query.mentioned)
            if is_d_separated(network, query.target, varied, dict(held)):
                is_positive = compute_agreement(network, query.target, varied) > 0
                order = ("present", "absent") if is_positive else ("absent", "present")
                markov.setdefault(levels["present"], replace(contrast, types={level: levels[level] for level in order}))
            elif competition := _find_competition(network, contrast, competing):
                ordered = dict(list(levels.items())[:: competition.sign])
                explaining_away.setdefault(levels["present"], replace(contrast, types=ordered))
        self._network, self._queries = network, queries
        self.markov, self.explaining_away = list(markov.values()), list(explaining_away.values())

    def compute_type_means(self, ratings: pd.DataFrame) -> pd.DataFrame:
        """Return the mean ratings, with a row for each participant and a column for each type of query."""
        means = ratings.groupby(["participant", ratings["query"].map(self.type_by_query)])["rating"].mean().unstack()
        return means.reindex(columns=sorted(set(self.type_by_query.values())))

    def compute_markov_scores(self, ratings: pd.DataFrame) -> ContrastScores:
        """Return each participant's value of every contrast in `markov`, which must not be empty."""
        means = self.compute_type_means(ratings)
        contrasts = pd.DataFrame(
            {f"{each.question} in {self._network}": compute_contrast_scores(means, [each]) for each in self.markov}
        )
        return ContrastScores(contrasts.mean(axis=1), contrasts, compute_covariances(self._measure_families(ratings)))

    def _measure_families(self, ratings: pd.DataFrame) -> list[pd.DataFrame]:
        """For each independence in each context, return differences between two queries. No two share a query."""
        trials = ratings.pivot_table("rating", "participant", "query")
        unused = {query: text for text, query in sorted(self._queries.items()) if query.is_simple and text in trials}
        families: dict[object, list[pd.Series]] = {}
        for query in [query for query in unused if query.value]:
            for varied in [name for name, value in query.given if value]:
                held = tuple(term for term in query.given if term[0] != varied)
                absent = _build_variants(self._network, query, varied)[0][1]
                if {query, absent} <= unused.keys() and is_d_separated(self._network, query.target, varied, dict(held)):
                    differences = trials[unused.pop(query)] - trials[unused.pop(absent)]
                    families.setdefault((frozenset((query.target, varied)), held), []).append(differences)
        return [pd.concat(parts, axis=1, ignore_index=True) for parts in families.values()]


def compute_contrast_scores(means: pd.DataFrame, contrasts: list[Contrast]) -> pd.Series:
    """Return each participant's mean over the contrasts for which they gave both judgments."""
    type_lists = [list(contrast.types.values()) for contrast in contrasts]
    return pd.concat([means[types[0]] - means[types[-1]] for types in type_lists], axis=1).mean(axis=1)


def _find_competition(
    network: Network, contrast: Contrast, competing: Mapping[tuple[frozenset[str], str], Competition]
) -> Competition | None:
    """Return the competition of `target` and `varied`, if they are independent and only its effect is held."""
    if len(contrast.held) != 1:
        return None
    effect, value = contrast.held[0]
    causes = contrast.target, contrast.varied
    found = competing.get((frozenset(causes), effect))
    return found if found and found.effect_value == value and is_d_separated(network, *causes) else None


def _build_variants(network: Network, query: Query, varied: str) -> list[tuple[str, Query]]:
    """Return `query` at each level of `varied`. Of the two forms of "unknown", the later takes precedence."""
    others = {name: value for name, value in query.given if name != varied}

    def build_variant(given: dict[str, int], *mentioned: str) -> Query:
        canonical = Query.of(network, query.target, others | given, mentioned=(*query.mentioned, *mentioned))
        return replace(query, given=canonical.given, mentioned=canonical.mentioned)

    return [
        ("absent", build_variant({varied: 0})),
        ("unknown", build_variant({}, varied)),
        ("unknown", build_variant({})),
        ("present", build_variant({varied: 1})),
    ]
