"""The lines of settings.yaml that name files, written so that they hold from any folder."""

from pathlib import Path

from cbrl_ros.control.controllers import is_file
from cbrl_ros.files import shipped_names, write_yaml
from cbrl_ros.plugins import absolute_name
from cbrl_ros.results import PROFILE
from cbrl_ros.robot.profile import FOLDER, Profile, load_profile


def robot_and_policy(folder: Path, profile: Profile, policy: str | Path = "") -> dict[str, str]:
    """A profile that is not a shipped one is copied into `folder`, as it may be edited later."""
    robot, policy = profile.name, str(policy)
    if robot not in shipped_names(FOLDER, ".yaml") or profile != load_profile(robot):
        write_yaml(folder / PROFILE, profile.model_dump(mode="json", exclude_unset=True))
        robot = str((folder / PROFILE).absolute())
    if is_file(policy):
        policy = str(Path(policy).expanduser().absolute())
    return {"robot": robot} | ({"policy": policy} if policy else {})


def agent_and_task(agent: str = "", task: str = "avoid") -> dict[str, str]:
    """Those that are not the usual ones."""
    names = {"agent": agent} | ({} if task == "avoid" else {"task": task})
    return {kind: absolute_name(name) for kind, name in names.items() if name}
