import csv
import json

import numpy as np
import pytest

from cbrl_ros.control.anticipation.experiments import make_experiment
from cbrl_ros.control.anticipation.settings import AnticipationSettings
from cbrl_ros.experiments.esn_paper import stability
from cbrl_ros.experiments.esn_paper.course import courses, drive, simulate
from cbrl_ros.experiments.esn_paper.measures import foresight, lead_steps, turn, turning_gap
from cbrl_ros.experiments.esn_paper.study import EsnStudy
from cbrl_ros.experiments.findings import Request
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.sim.drive import DriveSimulator
from cbrl_ros.sim.sdf import load_world


def run(seeds, **settings):
    settings = AnticipationSettings(**settings)
    return simulate(load_world("dead_end"), load_profile("khepera"), settings, seeds)


@pytest.mark.parametrize("shift", [-2, 0, 5])
def test_the_lead_of_a_shifted_copy_of_the_penalty_is_the_shift(shift):
    penalty = -1.0 * np.isin(np.arange(30), [14, 15, 16])
    assert lead_steps(np.roll(penalty, -shift), penalty) == shift


def test_a_flat_value_has_no_lead_and_nor_has_an_episode_with_no_penalty():
    dip = -1.0 * (np.arange(30) == 15)
    assert np.isnan([lead_steps(np.zeros(30), dip), lead_steps(dip, np.zeros(30))]).all()


def test_the_critic_leads_the_penalty_once_the_discount_has_risen_and_not_before():
    leads, _, fits = np.array([foresight(course) for course in run(range(20))]).T
    assert (leads >= 0.2).sum() >= 18
    assert np.median(fits) >= 0.85
    assert np.nanmedian([foresight(c).lead_s for c in run(range(20), episodes=1)]) < 0.2


def test_the_mended_actor_learns_to_turn_and_the_printed_one_only_curves():
    mended, printed = (run(range(20), experiment=2, actor=actor) for actor in ("mended", "printed"))
    assert all(np.isnan(turning_gap(course, course.episodes[0])) for course in mended)
    assert sum(turn(course).proper for course in mended) >= 14
    assert sum(turn(course).proper for course in printed) <= 1
    assert any(np.isfinite(turn(course)[:2]).all() for course in printed)
    assert not any(course.touching.any() for course in (*mended, *printed))


def test_a_seed_runs_the_same_alone_as_among_others():
    [alone], [_, among, _] = (run(seeds, experiment=2, episodes=3) for seeds in ([4], [3, 4, 5]))
    rows = len(alone.steps.value)
    np.testing.assert_allclose(among.steps.value[:rows], alone.steps.value, atol=1e-6)


def test_an_abandoned_episode_is_run_again_and_counted_once():
    profile, moments = load_profile("khepera"), []
    experiment = make_experiment(profile, AnticipationSettings(episodes=2), [0])
    for moment in drive(experiment, DriveSimulator(load_world("dead_end"), profile, [0])):
        moments.append(moment)
        if moment.episode == 1 and sum(m.episode == 1 for m in moments) == 10:
            experiment.abandon()
    [course] = courses(experiment, [0], moments, None)
    assert (course.steps.episode == 1).sum() == 40
    assert [rows.stop - rows.start for rows in course.episodes] == [30] * 7


def test_the_stability_study_scores_the_critic_of_experiment_1():
    _, fits = stability.RecordedEpisodes(EsnStudy(Request(seeds=[7]))).score([7], size=6)
    [course] = run([7])
    assert fits[0, stability.PAPER_RADIUS, 0] == pytest.approx(foresight(course).r_squared)


def test_a_trial_writes_every_figure_with_its_data_and_claims(cbrl, tmp_path):
    status, printed = cbrl("reproduce", "esn", "--scale", "trial", "--out", tmp_path)
    assert status == 0, printed
    claims = json.loads((tmp_path / "summary.json").read_text())["claims"]
    entries = {"fig3", "fig4", "stability"}
    assert {claim["entry"] for claim in claims} == entries
    assert {path.stem.rstrip("abcd") for path in tmp_path.glob("*.png")} == entries
    for picture in tmp_path.glob("*.png"):
        with picture.with_suffix(".csv").open() as file:
            header, *rows = csv.reader(file)
        assert {len(row) for row in rows} == {len(header)}
