"""A report opens with how the run went, and names the likely cause if that was badly."""

import numpy as np
import pytest

from cbrl_ros.report.page import Page
from cbrl_ros.report.reach_page import write_attempts
from cbrl_ros.report.run_page import write_run_results
from cbrl_ros.report.verdict import run_verdict
from cbrl_ros.robot.holds import Holds
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.robot.sensed_walls import MOST_POINTS, SensedWalls
from cbrl_ros.sim.scoring import Trace, score_run
from cbrl_ros.tasks.attempts import Attempt
from cbrl_ros.tasks.episodes import Ending

KHEPERA = load_profile("khepera")


def trace(speed=0.25, radius=5.0, stops=0, penalty=0.0, steps=600):
    turned = speed * 0.1 * np.arange(steps) / radius
    pose = np.column_stack([radius * np.sin(turned), radius * (1 - np.cos(turned)), turned])
    zeros = np.zeros(steps)
    return Trace(pose, zeros > 0, np.arange(steps) < stops, zeros - penalty, zeros, zeros, zeros)


def holds(*events, until):
    log = Holds()
    for event in events:
        log.add(*event)
    return log.until(until)


def verdict(path, **facts):
    return run_verdict({"runs": [score_run(0, path, 0, 0.1, None)], **facts}, KHEPERA)


@pytest.mark.parametrize(
    ("path", "facts", "cause"),
    [
        (trace(radius=0.05), {}, "went in circles"),
        (trace(speed=0.03), {}, "where 0.3 m/s was allowed"),
        (trace(stops=20), {}, "20 times a minute"),
        (trace(speed=0.01, penalty=1), {}, "sees its own parts"),
        (trace(speed=0.03), {"link": {"loss": 0.2}}, "20% of the range messages"),
        (
            trace(),
            {"holds": holds((0, "driving: go"), (9, "silent: scan has fallen silent"), until=29)},
            "held it for 20.0 s: scan has fallen silent",
        ),
        (trace(steps=0), {"holds": holds((0, "disarmed: not armed"), until=5)}, "not armed"),
    ],
)
def test_a_bad_run_has_its_cause(path, facts, cause):
    found = verdict(path, **facts)
    assert found.good is False and cause in " ".join(found.causes)


def test_a_poor_link_is_one_cause_and_the_learner_is_not_blamed():
    events = (0, "driving: go"), (9, "silent: no scan"), (29, "stale: old scan")
    link = {"loss": 0.2, "jitter": 0.7}
    first, slow = verdict(trace(speed=0.03), holds=holds(*events, until=60), link=link).causes
    assert first.startswith("The link is poor") and first.count("use a cable") == 1
    assert all(sign in first for sign in ("no scan", "old scan", "20%", "0.70 s"))
    assert "learn" not in slow


def test_waiting_to_be_armed_and_being_stopped_by_a_person_spoil_no_run():
    events = (0, "absent: no scan"), (50, "driving: go"), (60, "obstacle: stopped short")
    found = holds(*events, (110, "emergency: call guard/arm"), until=200)
    assert [(hold["kind"], hold["seconds"]) for hold in found] == [
        ("emergency", 90),
        ("absent", 50),
    ]
    assert verdict(trace(), holds=found) == (True, "The robot drove well.", ())


def test_a_page_opens_with_the_verdict_and_tells_of_no_stop_that_was_not_made(tmp_path):
    facts = {"holds": holds((0, "absent: <b>no scan"), (9, "driving: go"), until=60)}
    write_run_results(tmp_path, None, KHEPERA, {0: trace()}, 0, 0.9, facts, np.array([1 + 1j]))
    page = (tmp_path / "report.html").read_text()
    assert page.index("The robot drove well.") < page.index("<p>")
    assert "had echoes" in page and "&lt;b&gt;no scan" in page
    assert "Red dots" not in page and "Crosses" not in page and "orange" not in page


def test_failed_goals_come_first(tmp_path):
    endings = [Ending.TIMEOUT] * 10 + [Ending.REACHED] * 30
    attempts = [Attempt(np.ones(2), np.eye(2), ending) for ending in endings]
    page = Page("goals")
    found = write_attempts(tmp_path, page, {"Policy": attempts}, None, KHEPERA)
    page.write(tmp_path / "report.html")
    text = (tmp_path / "report.html").read_text()
    assert "10 of 40 attempts ran out of time" in found.causes[0]
    assert text.index("Failed attempts") < text.index("<h2>Goals") < text.index("they are red")


def test_sensed_walls_grow_coarser_and_not_larger():
    walls, random = SensedWalls(), np.random.default_rng(0)
    walls.add(random.uniform(0, 50, (30_000, 3)), np.array([1 + 0j, np.nan]))
    assert 1000 < len(walls.points) <= MOST_POINTS and walls.points.real.max() > 49
