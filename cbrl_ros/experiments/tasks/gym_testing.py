"""A saved policy in a Gymnasium task: its scores, and an animation of it."""

import os
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from cbrl_ros.control.agent import Agent
from cbrl_ros.control.controllers import is_file, make_agent
from cbrl_ros.errors import UserError
from cbrl_ros.experiments.tasks.training import over_seeds
from cbrl_ros.report.csv_file import write_csv
from cbrl_ros.report.film import Film
from cbrl_ros.report.page import Page
from cbrl_ros.results import REPORT, claim_folder, write_settings, write_summary
from cbrl_ros.tasks.gym import Gym
from cbrl_ros.tasks.task import FIRST_TEST_SEED

USUAL_FRAME_RATE = 30
VIDEO_DRIVER = "SDL_VIDEODRIVER"


def evaluate_gym(
    env: str, policy: str, episodes: int, out: Path | None = None, agent: str = ""
) -> dict[str, Any]:
    """Plays the episodes of training's last test, writes the results, and gives their summary."""
    if not is_file(policy):
        raise UserError(f"'{policy}' is no policy file; give one that cbrl gym wrote.")
    task = Gym(env)
    player = make_agent(policy, agent).attach(task)
    folder = claim_folder(out, "gym-evaluate")
    write_settings(folder, episodes=episodes)
    returns = task.returns(player, episodes, FIRST_TEST_SEED)[0].tolist()
    summary = {"env": task.name, "policy": policy, "mean_return": float(np.mean(returns))}
    summary |= {"returns": returns, "folder": str(folder)}
    page = Page(f"{policy} on {task.name}")
    page.text(describe_returns(returns))
    add_animation(page, player, "The first episode.")
    page.heading("The episodes")
    page.table(["episode", "return"], enumerate(returns))
    page.write(folder / REPORT)
    write_csv(folder / "episodes.csv", ["episode", "return"], list(enumerate(returns)))
    write_summary(folder, summary)
    return summary


def describe_returns(returns: list[float]) -> str:
    return f"Mean return: {over_seeds(returns, '.4g', 'episodes')}."


def add_animation(page: Page, agent: Agent, caption: str) -> None:
    """Of the first test episode, if the agent's task can render."""
    film = Film()
    try:
        with _off_screen():
            if (env := agent.task.open_rendering()) is None:
                return
            with closing(env):
                frozen, ended = agent.frozen([FIRST_TEST_SEED]), False
                seen = env.reset(seed=FIRST_TEST_SEED)[0]
                while not ended:
                    film.offer(env.render)
                    action = frozen.act(np.array([seen], float)).reshape(env.action_space.shape)
                    seen, _, terminated, truncated, _ = env.step(action)
                    ended = terminated or truncated
                film.offer(env.render)
    except Exception as error:  # each renderer has its own errors, and none may cost the result
        page.text(f"There is no animation, because the task could not draw itself: {error}")
        return
    content = film.gif(env.metadata.get("render_fps") or USUAL_FRAME_RATE)
    page.image(content, "image/gif", caption)


@contextmanager
def _off_screen() -> Iterator[None]:
    """Or a renderer looks for a display, and complains where there is none."""
    chosen = os.environ.get(VIDEO_DRIVER)
    os.environ[VIDEO_DRIVER] = chosen or "dummy"
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        if chosen is None:
            del os.environ[VIDEO_DRIVER]
