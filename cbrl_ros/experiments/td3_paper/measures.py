"""Quantities that several of the paper's claims are judged by."""

import numpy as np

from cbrl_ros.arrays import Floats
from cbrl_ros.experiments.claims import Claim, bootstrap, share
from cbrl_ros.experiments.td3_paper.study import Setup, Sweeps

MOST = 0.5
HARDLY_ANY = 0.1


def success(claim: str, study: Sweeps, setup: Setup, **bounds: float) -> Claim:
    estimate = share(study.last(setup, "succeeded"))
    return Claim(claim, f"success, {setup.label}", estimate, form=".0%", **bounds)


def larger(claim: str, quantity: str, values: Floats, than: Floats) -> Claim:
    """For two groups of agents."""
    return Claim(claim, quantity, bootstrap(values).minus(bootstrap(than)), above=0)


def positive(claim: str, quantity: str, values: Floats) -> Claim:
    """For a change within each agent."""
    return Claim(claim, quantity, bootstrap(values), above=0)


def bypass_size(study: Sweeps, setup: Setup) -> Floats:
    """The mean absolute weight after learning, as (seeds, actions)."""
    return np.abs(study.last(setup, "bypass")).mean(axis=2)


def layer_size(study: Sweeps, setup: Setup) -> Floats:
    return np.abs(study.values(setup, "readout")).mean(axis=2)


def bypass_ratio(study: Sweeps, setup: Setup) -> Floats:
    return bypass_size(study, setup).mean(axis=1) / layer_size(study, setup).mean(axis=1)
