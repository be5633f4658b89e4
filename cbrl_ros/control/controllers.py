"""The agent that --agent and --policy name."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cbrl_ros.control.agent import Agent
from cbrl_ros.control.policy import load_policy
from cbrl_ros.errors import UserError
from cbrl_ros.plugins import find_class, is_plugin
from cbrl_ros.robot.profile import Profile
from cbrl_ros.settings import Settings, given_values
from cbrl_ros.tasks.avoid import Avoid

AGENTS = {"esn": "cbrl_ros.control.esn:EsnActorCritic", "td3": "cbrl_ros.control.td3:Td3Cbrl"}
BASELINES = {
    "braitenberg": "cbrl_ros.control.esn:BraitenbergAgent",
    "follower": "cbrl_ros.control.goal_seeker:RouteFollower",
    "seeker": "cbrl_ros.control.goal_seeker:GoalSeeker",
    "straight": "cbrl_ros.control.goal_seeker:HeadStraight",
}
GOAL_BASELINES = ("follower", "seeker", "straight")
GOAL_POLICIES = (
    "a policy file of either learner, or the hand-written 'follower', 'seeker' or 'straight'"
)
UNTRAINED = "untrained"


def is_file(policy: str) -> bool:
    return policy not in ("", UNTRAINED, *BASELINES)


def load(path: str | Path, **settings: Any) -> Agent:
    """The agent in a policy file, of any kind and format. `settings` win over the stored ones.

    A hand-written baseline loads by its name: 'braitenberg', 'follower', 'seeker' or 'straight'.
    """
    return make_agent(str(path), **settings)


def make_agent(policy: str = "", agent: str = "", seed: int = 0, **settings: Any) -> Agent:
    """`policy` is a file, a baseline's name, or else 'untrained' or empty for a new `agent`."""
    if agent and not (agent in AGENTS or is_plugin(agent)):
        raise UserError(f"No agent '{agent}': give {', '.join(AGENTS)} or FILE.py:CLASS.")
    named: type[Agent] = find_class(
        BASELINES.get(policy) or AGENTS.get(agent or "esn", agent), Agent
    )
    Agent.kinds[named.kind] = named  # of two classes with one name, the one in use reads its files
    if not is_file(policy):
        return named(seed=seed, **settings)
    stored = load_policy(policy)
    # The file names no code to import, so that opening one can never run any.
    kind = find_class(AGENTS[stored.kind], Agent) if stored.kind in AGENTS else None
    kind = kind or Agent.kinds.get(stored.kind)
    if kind is None or (agent and kind.kind != named.kind):
        advice = "give another" if kind else "name that agent as FILE.py:CLASS, or import it first"
        raise UserError(
            f"{policy} holds the {stored.kind.upper()} policy of the task "
            f"'{stored.task.get('name')}', which cannot be used here; {advice}."
        )
    return kind.from_policy(stored, seed, **settings)


def esn_agent(
    policy: str, profile: Profile, settings: Settings, seeds: Sequence[int] = (0,)
) -> Any:
    """For a host that runs the critic and the actor apart."""
    agent = make_agent(policy, "esn", **given_values(settings)).attach(Avoid(robot=profile))
    return agent.for_seeds(seeds)
