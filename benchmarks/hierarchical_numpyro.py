"""The model of benchmarks/hierarchical.py in NumPyro, which runs it in an environment of its own.

It shares no code with pennylab. Arguments: the input and output .npz files, and the chain, warm-up and draw counts.
"""

import itertools
import sys
import time

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpyro import distributions
from numpyro.infer import MCMC, NUTS

STATES = np.array(list(itertools.product((0, 1), repeat=3)))  # two causes and their effect
NEIGHBOURS = np.arange(8) ^ np.array([[1], [2], [4]])
START = np.array([0.5, 0, 0, 0, 0, 0, 0, 0.5])[:, None]
MAX_LENGTH = 64
PRIOR_MEAN, PRIOR_SD, PRIOR_SPREAD = np.array(
    [[0, 0, -1, 0, 0, 2.5], [1.5, 1.5, 1.5, 1.5, 0.5, 1], [1, 1, 1, 1, 0.3, 0.5]]
)


def compute_visits(base_rate: jax.Array, strength: jax.Array, background: jax.Array, length: jax.Array) -> jax.Array:
    """Return the sampler's expected share of visits, with shape (state, person)."""
    cause_count, effect = STATES[:, :2].sum(axis=1, keepdims=True), STATES[:, 2:]
    absent = (1 - background) * (1 - strength) ** cause_count
    joint = base_rate**cause_count * (1 - base_rate) ** (2 - cause_count) * jnp.where(effect, 1 - absent, absent)
    ratios = joint[NEIGHBOURS] / joint
    inflow, stay = jnp.minimum(1, 1 / ratios) / 3, 1 - jnp.minimum(1, ratios).sum(axis=0) / 3
    floor, steps = jnp.floor(length), np.arange(MAX_LENGTH)[:, None]
    weights = (steps < floor) * (floor + 1 - length) / floor + (steps <= floor) * (length - floor) / (floor + 1)

    def advance_chain(current: jax.Array, _: None) -> tuple[jax.Array, jax.Array]:
        cube = current.reshape(2, 2, 2, -1)
        moved = sum(inflow[bit] * jnp.flip(cube, 2 - bit).reshape(8, -1) for bit in range(3))
        return stay * current + moved, current

    visited = jax.lax.scan(advance_chain, START * jnp.ones_like(joint), length=MAX_LENGTH)[1]
    return (weights[:, None] * visited).sum(axis=0)


def define_model(ratings: np.ndarray, hits: np.ndarray, misses: np.ndarray) -> None:
    """`ratings` has shape (query, person). `hits` and `misses` mark the states that count for and against a query."""
    mean = numpyro.sample("mean", distributions.Normal(PRIOR_MEAN, PRIOR_SD))
    sd = numpyro.sample("sd", distributions.HalfNormal(PRIOR_SPREAD))
    # Non-centred, except for the noise, which each person's ratings determine well.
    standard = numpyro.sample("standard", distributions.Normal().expand([5, ratings.shape[1]]))
    log_noise = numpyro.sample("log_noise", distributions.Normal(mean[5], sd[5]).expand([ratings.shape[1]]))
    deviates = mean[:5, None] + sd[:5, None] * standard
    base_rate, strength, background, position = jax.nn.sigmoid(deviates[:4])
    visits = compute_visits(base_rate, strength, background, 1 / (1 / MAX_LENGTH + (1 / 2 - 1 / MAX_LENGTH) * position))
    expected = 100 * jax.nn.sigmoid(jnp.exp(deviates[4]) * jnp.log((hits @ visits) / (misses @ visits)))
    numpyro.sample("ratings", distributions.Normal(expected, jnp.exp(log_noise)), obs=ratings)


def main() -> None:
    input_file, output_file = sys.argv[1:3]
    chain_count, warmup_count, draw_count = map(int, sys.argv[3:])
    kernel = NUTS(define_model, init_strategy=numpyro.infer.init_to_median)
    mcmc = MCMC(
        kernel,
        num_warmup=warmup_count,
        num_samples=draw_count,
        num_chains=chain_count,
        chain_method="sequential",
        progress_bar=False,
    )
    mcmc.run(jax.random.key(0), **np.load(input_file), extra_fields=("num_steps", "diverging"))
    samples, extra = mcmc.get_samples(group_by_chain=True), mcmc.get_extra_fields()
    population = np.array([samples["mean"], samples["sd"]])
    remark = f"NumPyro {numpyro.__version__}, {extra['num_steps'].mean():.0f} gradients a draw"
    remark += f", {extra['diverging'].sum()} divergences"
    np.savez(output_file, population=population, seconds=time.process_time(), remark=remark)


if __name__ == "__main__":
    main()
