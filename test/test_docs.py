"""Each page's commands and Python are run, shortened. What cannot run here must at least exist."""

import re
import runpy
import signal
import subprocess
import sys
from contextlib import contextmanager, nullcontext
from secrets import token_hex

import click
import pytest
from manual import PAGES, ROOT, anchors, blocks, commands, mentions, prose

from cbrl_ros.cli import main, run
from cbrl_ros.nodes.table import NODES
from cbrl_ros.robot.profile import load_profile
from cbrl_ros.systems.launch_plan import LAUNCH_FILES

DRIVE = "--learn-minutes 0.2 --drive-minutes 0.05"
ON_ROBOT = "--learn-minutes 0.02 --drive-minutes 0.01 --arm --timeout 10 --max-delay 10"
# Put after a page's own options, these win over them.
SHORTER = {
    "train": f"{DRIVE} --seeds 0-1",
    "evaluate": "--drive-minutes 0.05 --seeds 0-1",
    "run": DRIVE,
    "deploy": ON_ROBOT,
    "init": "--no-nudge --body-diameter 0.21 --wheel-radius 0.033 --wheel-separation 0.16"
    " --max-wheel-speed 0.22",
    "replay": "--rate 0 --no-rviz",
    "goal": "--steps 100 --seeds 0",
    "run goal": "--steps 100",
    "gym": "--steps 150 --tests 1 --episodes 1 --seeds 0",
    "reach train": "--steps 150 --tests 1 --goals 2 --seeds 0",
    "reach evaluate": "--goals 2",
    "reach run": "--drive-minutes 0.05",
    "reach deploy": ON_ROBOT,
    "anticipate": "--episodes 1",
    "reproduce": "--scale trial",
}
IN_PLACE_OF = {
    **dict.fromkeys(("BAG", "BAG1", "BAG2"), "results/first"),
    "FILE": "results/first/policy.npz",
}
NEEDS = {
    "ros": r"^cbrl (run|deploy|init|check|rehearse|replay|anticipate|reach (run|deploy))\b",
    "td3": r"^cbrl (goal|run goal|gym|reach train|reproduce)\b|import.*(gym|goal)|td3|Td3",
    "gazebo": r"GazeboSimulator|^cbrl .*--sim gazebo",
}


def runnable(page):
    found = blocks(page)
    text = "".join(text for language, text in found if language in ("sh", "console", "python"))
    marks = [getattr(pytest.mark, m) for m, sign in NEEDS.items() if re.search(sign, text, re.M)]
    runs = re.search(r"^(\$ )?cbrl |^from |^<sdf", "".join(text for _, text in found), re.M)
    return [pytest.param(page, marks=marks, id=page.name)] if runs else []


def value_of(option, words, default=None):
    return words[words.index(option) + 1] if option in words else default


def shortened(words):
    words = [IN_PLACE_OF.get(word, word) for word in words]
    if "--scheduler" in words:  # the tests of sweeps start a cluster
        words = words[: words.index("--scheduler")]
    if "--change-at" in words:
        words += ["--change-at", "50"]
    return words + SHORTER.get(" ".join(words[:2]), SHORTER.get(words[0], "")).split()


@contextmanager
def rehearsing(words):
    command = [sys.executable, "-m", "cbrl_ros", *words]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as robot:
        try:
            assert "The robot is up" in robot.stdout.readline()
            yield
        finally:
            robot.send_signal(signal.SIGINT)
            robot.communicate()
    assert robot.returncode == 0


def run_cbrl(cbrl, words):
    """A command for a physical robot gets a simulated one, in a namespace that no other has."""
    own, robot = ["--namespace", f"docs_{token_hex(4)}"], nullcontext()
    if words[0] == "rehearse":
        with rehearsing(words + own):
            return
    if {"init", "check", "deploy"} & set(words[:2]):
        words += own
        name = value_of("--robot", words, "turtlebot3")
        robot = rehearsing(["rehearse", "corridor_large", "--robot", name, *own])
    with robot:
        status, printed = cbrl(*words)
    if words[0] == "check":  # it may rightly find that a busy machine is late
        assert status in (0, 1) and re.search(r"odom +Odometry", printed), printed
    else:
        assert status == 0 and "Traceback" not in printed, f"cbrl {' '.join(words)}\n{printed}"


@pytest.mark.parametrize("page", [case for page in PAGES for case in runnable(page)])
def test_a_page_can_be_followed_from_top_to_bottom(page, cbrl, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("config", "examples"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    for language, text in blocks(page):
        if language == "python":
            exec(re.sub(r"\bsteps=\d+", "steps=150", text), {})
        elif language == "yaml":
            (tmp_path / "my_robot.yaml").write_text(text)
            load_profile("my_robot.yaml")
        elif language == "xml":
            (tmp_path / "room.sdf").write_text(text)
            run_cbrl(cbrl, shortened(["train", "room.sdf"]))
        for program, *words in commands(language, text):
            if program == "cbrl" and words[0] == "anticipate" and "--deploy" in words:
                continue  # its robot must be set down by hand, facing the end of an alley
            if program == "cbrl" and words[0] in ("setup", "python"):
                continue  # test_workspace.py runs these, in a workspace
            if program == "cbrl":
                run_cbrl(cbrl, shortened(words))
            elif program == "python" and words[0].startswith("examples/"):
                monkeypatch.setattr(sys, "argv", [words[0], "100"])
                runpy.run_path(str(ROOT / words[0]))


def test_each_command_and_option_that_is_mentioned_exists():
    for words in filter(None, mentions("cbrl")):
        command = run.goal if words[:2] == ["run", "goal"] else main.cbrl
        for word in words:
            if isinstance(command, click.Group) and not word.startswith("-"):
                command = command.get_command(None, word)
        options = {name for p in command.params for name in (*p.opts, *p.secondary_opts)}
        assert set(re.findall(r"--[a-z0-9-]+", " ".join(words))) <= {*options, "--help"}, words


def test_each_launch_file_is_shown_with_arguments_that_it_takes():
    shown = mentions("ros2", "launch", "cbrl_ros")
    assert {file for file, *_ in shown} == {path.name for path in ROOT.glob("launch/*.py")}
    for file, *words in shown:
        given = dict(word.split(":=") for word in words)
        LAUNCH_FILES[file.removesuffix(".launch.py")].checked(given)


@pytest.mark.ros
def test_the_nodes_offer_the_services_that_are_called():
    from ros_tools import open_graph

    from cbrl_ros.nodes.agents.critic import CriticNode
    from cbrl_ros.nodes.guard.node import GuardNode

    with open_graph() as graph:
        services = [s for node in (GuardNode, CriticNode) for s in graph.add(node).services]
        offered = {s.service_name.removeprefix(f"/{graph.namespace}") for s in services}
    called = {words[0] for words in mentions("ros2", "service", "call")}
    assert called and called <= offered


def test_the_nodes_targets_and_scripts_that_are_mentioned_exist():
    assert {words[0] for words in mentions("ros2", "run", "cbrl_ros")} <= set(NODES)
    makefiles = (ROOT / "Makefile").read_text() + (ROOT / "gazebo.mk").read_text()
    targets = set(re.findall(r"^([a-z-]+):", makefiles, re.MULTILINE))
    assert {words[0] for words in mentions("make") if words} <= targets
    text = "".join(page.read_text("utf-8") for page in PAGES)
    files = set(re.findall(r"(?<![\w/])(?:benchmarks|config|examples|test)/[\w/]+\.\w+", text))
    assert [file for file in files if not (ROOT / file).exists()] == []


def test_the_hosted_workflow_takes_the_steps_of_the_manual():
    [steps] = [text for _, text in blocks(ROOT / "docs/install.md") if "colcon build" in text]
    workflow = (ROOT / ".github/workflows/ci.yml").read_text()
    for words in commands("sh", steps):
        assert " ".join(words) in workflow


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_table_has_one_heading_and_even_rows(page):
    for table in re.findall(r"(?:^\|.*\n)+", prose(page), re.MULTILINE):
        rows = [re.split(r"(?<!\\)\|", row) for row in table.splitlines()]
        assert [place for place, row in enumerate(rows) if row[1].startswith("--")] == [1], table
        assert len({len(row) for row in rows}) == 1, table
