"""`cbrl reach evaluate`, from Python. It needs no torch."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

from cbrl_ros.control.agent import Agent
from cbrl_ros.control.controllers import GOAL_BASELINES, make_agent
from cbrl_ros.control.repeating import robot_and_policy
from cbrl_ros.experiments.resuming import resumable_folder
from cbrl_ros.experiments.tasks.settings import ReachTest
from cbrl_ros.progress import progress_bar
from cbrl_ros.report.page import Page
from cbrl_ros.report.reach_page import describe_score, write_attempts
from cbrl_ros.results import REPORT, write_settings, write_summary
from cbrl_ros.robot.guard import GuardSettings
from cbrl_ros.settings import given_values, split_settings
from cbrl_ros.sim.flaws import Imperfection
from cbrl_ros.sim.gazebo.installation import require_bindings
from cbrl_ros.sim.gazebo.simulator import GazeboSimulator
from cbrl_ros.sim.sdf import Scene, load_scene
from cbrl_ros.tasks.attempts import Attempt, score_attempts
from cbrl_ros.tasks.reach import MAX_ROBOTS, Reach, robots_for
from cbrl_ros.tasks.robot import RobotTask
from cbrl_ros.tasks.routes import SimulatedRoute
from cbrl_ros.tasks.task import FIRST_UNSEEN_SEED, Scores
from cbrl_ros.worlds.floor import floor_of
from cbrl_ros.worlds.loading import world_for
from cbrl_ros.worlds.settings import WorldSettings
from cbrl_ros.worlds.world import World

GROUPS = (ReachTest, GuardSettings, WorldSettings, Imperfection, SimulatedRoute)


def evaluate_reach(
    policy: str | Path,
    world: str = "arena",
    *,
    robot: str = "khepera",
    out: str | Path | None = None,
    **settings: Any,
) -> dict[str, Any]:
    """The summary of a policy file's score on random goals, beside those of the baselines.

    `settings` are those of `cbrl reach evaluate`. Files are written only with `out`; if that is
    empty, into a new folder.
    """
    test, *of_task = split_settings(settings, GROUPS)
    task, policy = Reach(world, robot, **given_values(*of_task)), str(policy)
    agent, scene = make_agent(policy).attach(task), None
    task = agent.task
    task.check()
    if test.sim == "gazebo":
        require_bindings()
        scene = load_scene(world, task.profile, task.world_settings, test.seed)
    command = [task.identity(), policy, test.model_dump()]
    claim = nullcontext((None, None)) if out is None else resumable_folder(out, "reach", command)
    with claim as (folder, _):
        name = policy if policy in GOAL_BASELINES else "Policy"
        groups, scores, summary = compare_with_baselines(agent, name, test.goals, test.seed, scene)
        summary |= {"sim": test.sim, "policy": policy, "runs": [{"seed": test.seed, **scores}]}
        if folder:
            summary["folder"] = str(folder)
            page = Page(f"{task.profile.name} drives to goals in {task.world.name} ({test.sim})")
            for line in [describe_score(scores), *summary["world_notices"], *agent.notices()]:
                page.text(line)
            shown = last_world(task, 1 if scene else test.goals, test.seed)
            summary["verdict"] = write_attempts(folder, page, groups, shown, task.profile)._asdict()
            page.write(folder / REPORT)
            write_settings(folder, test, *of_task, **robot_and_policy(folder, task.profile, policy))
            write_summary(folder, summary)
    return summary


def last_world(task: RobotTask, goals: int, seed: int = 0) -> World:
    """The one in which the last attempts of `compare_with_baselines` were made."""
    last = FIRST_UNSEEN_SEED + seed * MAX_ROBOTS + robots_for(goals) - 1
    return world_for(task.world, task.profile, last)


def compare_with_baselines(
    agent: Agent, name: str, goals: int, seed: int = 0, gazebo: Scene | None = None
) -> tuple[dict[str, list[Attempt]], Scores, dict[str, Any]]:
    """The agent's and the follower's attempts, its scores, and a summary with every baseline's."""
    task, first = agent.task, FIRST_UNSEEN_SEED + seed * MAX_ROBOTS
    agents = {name: agent} | {own: make_agent(own).attach(task) for own in GOAL_BASELINES}
    groups = {}
    with progress_bar("Driving", len(agents) * goals) as advance:
        for own, each in agents.items():
            with (
                GazeboSimulator(gazebo, task.profile, first, imperfect=task.faults.imperfect)
                if gazebo
                else nullcontext() as sim
            ):
                [groups[own]] = each.task.attempt(each, goals, first, sim, advance)
    scores = {
        own: score_attempts(attempts, task.profile.period) for own, attempts in groups.items()
    }
    summary: dict[str, Any] = {
        "world": task.world.name,
        "robot": task.profile.name,
        "world_notices": task.notices(),
    }
    floor = floor_of(world_for(task.world, task.profile, first), task.profile.radius)
    if left := sum(floor.is_outside(attempt.path).any() for attempt in groups[name]):
        summary["world_notices"].append(f"The robot was out of the world in {left} attempts.")
    summary["left_out_of_world"] = list(task.world.unused)
    shown = {own: groups[own] for own in (name, "follower")}
    return shown, scores[name], summary | {own: scores[own] for own in GOAL_BASELINES}
