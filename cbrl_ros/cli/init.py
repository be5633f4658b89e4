"""cbrl init"""

import sys
from collections.abc import Callable
from pathlib import Path
from shlex import quote
from typing import Annotated, Any, get_origin

import click
from pydantic import TypeAdapter, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from cbrl_ros.cli.options import setting_option, settings_options
from cbrl_ros.errors import UserError
from cbrl_ros.robot.profile import Profile
from cbrl_ros.robot.profile_rules import tidy
from cbrl_ros.tools.check_settings import CheckSettings
from cbrl_ros.tools.draft import OF_A_MODEL, SIZES, Draft

KEYS = {definition.name: definition for definition in Profile.definitions()}
FAST_MPS = 1.0
QUESTIONS = {
    "body_diameter": "Twice the distance from the middle of the axle to the body's farthest point"
}


def profile_options(function: Callable[..., Any]) -> Callable[..., Any]:
    for definition in reversed(KEYS.values()):
        setting_option(definition, default="found, if it can be")(function)
    return function


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--bag", metavar="BAG", help="Read this recording, and not a running robot.")
@settings_options(checking=CheckSettings)
@profile_options
def command(file: Path, bag: str | None, checking: CheckSettings, **keys: Any) -> None:
    """Write the profile of a running robot, or of the one in a bag, to a new FILE.

    It asks for what it cannot learn. Each key of a profile is also an option; write a list as
    60,0,-60. Nothing moves without --nudge. With it, the robot turns on the spot, and one that
    sees no wall drives slowly for up to 1.5 m to find one: keep it away from stairs.
    """
    file = file.expanduser()
    if file.exists() or file.is_symlink():
        raise UserError(f"{file} exists already; give another name.")
    if not file.parent.is_dir():
        raise UserError(f"There is no folder {file.parent}; make it first.")
    if bag and checking.nudge:
        raise UserError("A recording cannot be nudged; leave out --bag or --nudge.")
    draft = Draft({k: _value(k, text) for k, text in keys.items() if text is not None}, _ask)
    if bag:
        from cbrl_ros.tools.init_from_bag import read_robot

        notes = read_robot(bag, checking.namespace, draft)
    else:
        from cbrl_ros.tools.init import hear_robot

        notes = hear_robot(checking, draft)
    draft.take_from_known(key for key in OF_A_MODEL if not checking.nudge)
    profile = draft.profile()
    draft.require(["sensor_bearings"] + ["calibration"] * profile.reads_intensities)
    if profile.range_type == "LaserScan" and "scan_yaw" not in draft.values:
        notes.append("The scanner's direction is not known. It was taken to look ahead.")
    if profile.max_wheel_speed > FAST_MPS and keys["max_wheel_acceleration"] is None:
        notes.append("Put its true max_wheel_acceleration in the file, or it will drive slowly.")
    text = draft.text()
    with file.open("x", encoding="utf-8") as opened:
        opened.write(text)
    click.echo(text)
    for note in notes:
        click.echo(f"Note: {note}")
    place = f" --namespace {checking.namespace}" * bool(checking.namespace)
    click.echo(f"Wrote {file}. Next: cbrl check --robot {quote(str(file))}{place} --nudge")


def _option(key: str) -> str:
    return f"--{key.replace('_', '-')}"


def _value(key: str, text: Any) -> Any:
    kind = KEYS[key].type
    try:
        if get_origin(kind) is tuple:
            listed = YAML(typ="safe", pure=True).load(f"[{text}]")
            nested = get_origin(kind.__args__[0]) is tuple
            is_wrapped = len(listed) == 1 and isinstance(listed[0], list)
            is_row = nested and is_wrapped and not any(isinstance(i, list) for i in listed[0])
            text = listed[0] if is_wrapped and not is_row else listed
        field = Profile.model_fields[key]
        checked: Any = Annotated[kind, field]
        return TypeAdapter(checked).validate_python(tidy(key, kind, text))
    except (YAMLError, ValueError, RecursionError) as error:
        reason = (
            error.errors()[0]["msg"] if isinstance(error, ValidationError) else "cannot be read"
        )
        raise UserError(f"{_option(key)} is '{text}': {reason}. {KEYS[key].description}") from None


def _ask(keys: list[str]) -> dict[str, Any]:
    if not sys.stdin.isatty():
        by_moving = "" if set(keys) <= set(SIZES) else ", or add --nudge to measure that"
        raise UserError(
            f"The robot does not tell all: give {', '.join(map(_option, keys))}{by_moving}."
        )
    return {key: _answer(key) for key in keys}


def _answer(key: str) -> Any:
    unit = f" ({KEYS[key].unit})" * bool(KEYS[key].unit)
    question = QUESTIONS.get(key, KEYS[key].description.rstrip("."))
    while True:
        try:
            return _value(key, click.prompt(question + unit))
        except UserError as error:
            click.echo(error)
