import csv
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from cbrl_ros.experiments.claims import Claim, Estimate, bootstrap, share
from cbrl_ros.experiments.entries import select
from cbrl_ros.experiments.findings import Request
from cbrl_ros.experiments.td3_paper.study import CHANGE, Setup, Sweeps


@given(st.lists(st.booleans(), min_size=1, max_size=200))
def test_a_share_has_wilsons_interval(flags):
    expected, found = binomtest(sum(flags), len(flags)).proportion_ci(method="wilson"), share(flags)
    assert (found.low, found.high) == pytest.approx(tuple(expected), abs=1e-9)


def test_the_intervals_of_a_mean_and_a_difference_have_the_textbook_width():
    first, second = np.random.default_rng(0).standard_normal((2, 400))
    mean, difference = bootstrap(first), bootstrap(first + 1).minus(bootstrap(second))
    assert mean.high - mean.low == pytest.approx(2 * 1.96 / 20, rel=0.1)
    assert difference.high - difference.low == pytest.approx(2 * 1.96 * 2**0.5 / 20, rel=0.1)
    assert difference.low < 1 < difference.high


@pytest.mark.parametrize(
    ("low", "high", "count", "verdict"),
    [
        (0.1, 2, 20, "reproduced"),
        (-0.1, 2, 20, "inconclusive"),
        (-2, -0.1, 20, "not reproduced"),
        (1, 1, 1, "inconclusive"),
    ],
)
def test_a_verdict_needs_the_whole_interval_on_one_side(low, high, count, verdict):
    assert Claim("", "", Estimate(high, low, high, count), above=0).verdict == verdict


def test_the_papers_scale_has_61_values_of_g_and_100_seeds_and_shares_the_long_runs():
    study = Sweeps(Request("paper"))
    jobs = study.jobs([*study.against_g("change"), *study.against_g("long")], lyapunov=False)
    [job] = jobs.values()
    assert (len(job.agents), job.task.change_at, job.task.steps) == (6100, 20_000, 200_000)
    assert set(study.tests(CHANGE.task)) < set(job.tests)
    assert {Setup("long", 0), Setup("long", 2.2), Setup("long", 12)} < set(study.against_g("long"))


@pytest.mark.td3
def test_a_trial_writes_every_figure_with_its_data_and_claims(cbrl, tmp_path):
    status, printed = cbrl("reproduce", "td3", "--scale", "trial", "--out", tmp_path)
    assert status == 0, printed
    assert printed.startswith("This will take about")
    claims = json.loads((tmp_path / "summary.json").read_text())["claims"]
    [(_, entries)] = select(["td3"])
    assert {claim["entry"] for claim in claims} == set(entries)
    assert {claim["verdict"] for claim in claims} == {"inconclusive"}
    assert {path.stem.rstrip("abc") for path in tmp_path.glob("*.png")} == set(entries)
    for picture in tmp_path.glob("*.png"):
        with picture.with_suffix(".csv").open() as file:
            header, *rows = csv.reader(file)
        assert {len(row) for row in rows} == {len(header)}


@pytest.mark.td3
@pytest.mark.parametrize("name", select(["td3"])[0][1])
def test_an_entry_asks_for_all_the_runs_that_it_reads(name, monkeypatch, tmp_path):
    from cbrl_ros.experiments.goal.runs import GoalResult
    from cbrl_ros.experiments.td3_paper import entries

    def blank_runs(job):
        ones, paths = np.ones(len(job.tests)), np.ones((len(job.paths_at), 16, 2, 2))
        arrays = (np.array(job.tests), 16 * ones, *[ones] * 3, np.ones((len(ones), 2, 5)))
        rest = (np.ones((2, 3)), ones, ones, paths, paths, ones)
        return [GoalResult(seed, g, *arrays, *rest) for seed, g in job.agents]

    monkeypatch.setattr(entries, "run_sweeps", lambda jobs, *_: map(blank_runs, jobs))
    [findings] = entries.reproduce([name], Request(work=tmp_path))
    assert findings.claims
    assert findings.plots


def test_an_unknown_name_gets_the_list(cbrl):
    status, printed = cbrl("reproduce", "fig99")
    assert status == 2
    assert "fig15" in printed
