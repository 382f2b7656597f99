"""The interface that every model implements."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from ...experiment import InputError, Network, Query
from ..common.jit import Floats
from .parameterized_network import World

Spacing = Literal["linear", "logit", "log", "reciprocal"]


@dataclass(frozen=True)
class Parameter:
    """A model parameter and the bounds within which it is fitted.

    Parameters
    ----------
    name : str
        The keyword argument of the model's methods, and the column of `fits.csv`.
    low, high : float
        Finite bounds for fitting.
    fixed : float, optional
        The value at which the parameter is held unless the user frees it.
    limits : tuple of float, optional
        The range of values that a user may set. Defaults to `(low, high)`.
    spacing : {"linear", "logit", "log", "reciprocal"}
        The scale on which the optimizer takes equal steps.
    optional : bool
        If true, a least-squares fit holds the parameter at `low` and does not count it for participants whose queries
        cannot identify it.
    """

    name: str
    low: float
    high: float
    fixed: float | None = None
    limits: tuple[float, float] | None = None
    spacing: Spacing = "linear"
    optional: bool = False

    def validate_value(self, value: float) -> float:
        """Return `value`, or raise `InputError` if it is outside `limits`."""
        low, high = self.limits or (self.low, self.high)
        # On the reciprocal scale, infinity is the valid point 0.
        if not (low <= value <= high or (value == np.inf and self.spacing == "reciprocal")):
            raise InputError(f"{self.name} must lie between {low:g} and {high:g}, but is {value:g}.")
        return value


class Model:
    """Base class of models. Set `name` and `parameters`, and implement `joint`, `answers` or both.

    A model is evaluated at many parameter settings in one call. The last axis of every array is the setting.

    Attributes
    ----------
    name : str
        The model's name in results.
    parameters : sequence of Parameter
        The model's own parameters. The network's parameters are in `world`, and only those that affect the
        model's predictions are fitted.
    reads_joint_events : bool
        Whether an overridden `answers` reads every term of `Query.event`. If false, it receives one query for each
        term of a joint event, and the answers are multiplied.
    """

    name: str
    parameters: Sequence[Parameter] = ()
    reads_joint_events = False

    def joint(self, world: World, *_: Any, **values: Any) -> Floats:
        """Compute the believed probability of each state.

        Parameters
        ----------
        world : World
            The network and its parameter values.
        **values : numpy.ndarray
            Each of the model's own parameters, with one entry per setting.

        Returns
        -------
        numpy.ndarray
            Shape (state, setting). Each column sums to 1.

        Raises
        ------
        NotImplementedError
            If the model implements only `answers`.
        """
        raise NotImplementedError

    def answers(self, world: World, queries: Sequence[Query], *_: Any, **values: Any) -> Floats:
        """Compute the believed probability of each query, by default from `joint`.

        Parameters
        ----------
        world : World
            The network and its parameter values.
        queries : sequence of Query
            The queries to answer. None has `do()` or `member()`: an intervention has already cut its links from
            `world`, and its values are among the query's `given`.
        **values : numpy.ndarray
            Each of the model's own parameters, with one entry per setting.

        Returns
        -------
        numpy.ndarray
            Shape (query, setting), with values from 0 to 1.
        """
        return world.ask(self.joint(world, **values), queries)

    def interpret_query(self, network: Network, query: Query) -> Query:
        """Return the query that the model answers when it is asked `query`. By default, `query` itself.

        Parameters
        ----------
        network : Network
            The causal network.
        query : Query
            The query as it was asked, before any intervention is applied.

        Returns
        -------
        Query
            `query`, or a copy made with `dataclasses.replace`.
        """
        return query

    @property
    def has_joint(self) -> bool:
        """Whether the subclass implements `joint`."""
        return type(self).joint is not Model.joint


class Account(Model):
    """Base class of models that belong to one task, which lists them in `Task.accounts` and defines their methods.

    An account has its own `parameters`, and none of the network's.

    Attributes
    ----------
    description : str
        A noun phrase for the report.
    defaults : mapping of str to float
        The value of each parameter for bots.
    """

    description: ClassVar[str]
    defaults: ClassVar[Mapping[str, float]] = {}


class DistributionModel(Model):
    """Base class of models that give each rating a probability and are fitted by maximum likelihood."""

    def rating_probabilities(self, world: World, queries: Sequence[Query], *_: Any, **values: Any) -> Floats:
        """Compute the probability of each integer rating from 0 to 100.

        Parameters
        ----------
        world : World
            The network and its parameter values.
        queries : sequence of Query
            The queries to answer.
        **values : numpy.ndarray
            Each of the model's own parameters, with one entry per setting.

        Returns
        -------
        numpy.ndarray
            Shape (query, rating, setting).

        Raises
        ------
        NotImplementedError
            If the subclass does not implement this method.
        """
        raise NotImplementedError
