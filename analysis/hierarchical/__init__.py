"""Hierarchical Bayesian fits of every model to every task that has an observation model. See docs/hierarchical.md."""
