import csv
import json

import numpy as np
import pytest

from cbrl_ros.control.anticipation.experiments import make_experiment
from cbrl_ros.control.anticipation.settings import AnticipationSettings
from cbrl_ros.experiments.esn_paper import stability
from cbrl_ros.experiments.esn_paper.measures import lead_steps, prediction_score, turn, turning_gap
from cbrl_ros.experiments.esn_paper.records import drive, simulate, split_records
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
    leads, _, fits = np.array([prediction_score(record) for record in run(range(20))]).T
    assert (leads >= 0.2).sum() >= 18
    assert np.median(fits) >= 0.85
    assert np.nanmedian([prediction_score(c).lead_s for c in run(range(20), episodes=1)]) < 0.2


def test_the_mended_actor_learns_to_turn_and_the_printed_one_only_curves():
    mended, printed = (run(range(20), experiment=2, actor=actor) for actor in ("mended", "printed"))
    assert all(np.isnan(turning_gap(record, record.episodes[0])) for record in mended)
    assert sum(turn(record).proper for record in mended) >= 14
    assert sum(turn(record).proper for record in printed) <= 1
    assert any(np.isfinite(turn(record)[:2]).all() for record in printed)
    assert not any(record.touching.any() for record in (*mended, *printed))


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
    [record] = split_records(experiment, [0], moments, None)
    assert (record.steps.episode == 1).sum() == 40
    assert [rows.stop - rows.start for rows in record.episodes] == [30] * 7


def test_the_stability_study_scores_the_critic_of_experiment_1():
    _, fits = stability.RecordedEpisodes(EsnStudy(Request(seeds=[7]))).score([7], size=6)
    [record] = run([7])
    assert fits[0, stability.PAPER_RADIUS, 0] == pytest.approx(prediction_score(record).r_squared)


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


def test_a_study_that_was_stopped_does_not_drive_again(tmp_path, monkeypatch):
    request = Request("trial", work=tmp_path)
    first = EsnStudy(request).run("", experiment=2)
    monkeypatch.setattr("cbrl_ros.experiments.esn_paper.study.simulate", None)
    again = EsnStudy(request).run("", experiment=2)
    np.testing.assert_equal(*([(r.steps, r.episodes) for r in each] for each in (first, again)))
