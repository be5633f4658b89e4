"""The settings of the anticipation experiments. The reservoir's defaults are the paper's."""

from typing import Literal

from cbrl_ros.settings import Settings, setting


class AnticipationSettings(Settings):
    experiment: int = setting(
        1, "1: predict the penalty while driving to and fro. 2: turn before it.", low=1, high=2
    )
    episodes: int = setting(40, "Episodes of learning; a few frozen ones follow.", low=1, high=1000)
    neurons: int = setting(6, "Size of the critic's reservoir.", low=2, high=512)
    spectral_radius: float = setting(0.6, "Strength of the reservoir's memory.", low=0, high=1.5)
    connectivity: float = setting(0.2, "Share of neuron pairs that are joined.", low=0.01, high=1)
    rule: Literal["lstd", "rls"] = setting("lstd", "How the critic's readout is fitted.")
    forgetting: float = setting(0.99, "What RLS keeps of the past in each step.", low=0.8, high=1)
    actor: Literal["mended", "printed", "flipped"] = setting(
        "mended", "Experiment 2: equation 5 corrected, as printed, or with the other sign."
    )
    actor_rate: float = setting(3.0, "δ of equation 5.", low=0, high=100)
