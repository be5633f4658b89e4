"""What one of our own bags says about the run that it holds."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cbrl_ros.bags.bag import Bag
from cbrl_ros.bags.catalogue import Topic
from cbrl_ros.bags.messages import BYTES, TEXT, UNREADABLE, decode, plain
from cbrl_ros.control.settings import LearnerSettings
from cbrl_ros.errors import UserError
from cbrl_ros.files import write_atomically
from cbrl_ros.robot.profile import Profile
from cbrl_ros.robot.ranges import range_message_type

VERSION = 3
SETTINGS_TOPIC = "recorder/settings"  # String: JSON
POLICY_TOPIC = "recorder/policy"  # UInt8MultiArray: the policy file that the run began with


@dataclass(frozen=True)
class RunRecord:
    profile: Profile
    settings: dict[str, Any]
    learner: LearnerSettings
    topics: dict[str, Topic]  # by the names that the nodes know them by, before any remapping
    policy_file: bytes

    def starting_policy(self, folder: Path) -> str:
        """As `make_agent` takes it; a file is put in `folder`."""
        if not self.policy_file:
            return str(self.settings["policy"])
        path = folder / "starting_policy.npz"
        write_atomically(path, self.policy_file)
        return str(path)


def settings_text(content: dict[str, Any]) -> str:
    return json.dumps({"version": VERSION, **content}, indent=1)


def read_run_record(bag: Bag, namespace: str) -> RunRecord | None:
    """None for a bag that our recorder did not write for a driving robot."""
    by_name = {topic.name: topic for topic in bag.topics if topic.count}
    ending = f"/{namespace.strip('/')}/{SETTINGS_TOPIC}".replace("//", "/")
    found = [t for name, t in by_name.items() if name.endswith(ending) and t.type == TEXT]
    if len(found) != 1:
        return None
    try:
        content = json.loads(decode(plain(bag.first(found[0])), TEXT).data)
        if content["version"] > VERSION:
            raise UserError("it was recorded by a newer cbrl_ros; upgrade to read it.")
        if "profile" not in content:
            return None
        topics = {own: by_name[name] for own, name in content["topics"].items() if name in by_name}
        profile = Profile.checked(content["profile"], found[0].name)
        for own in profile.range_topics:  # a sensor that stayed silent is worth a mention
            name, kind = content["topics"][own], range_message_type(profile)
            topics[own] = bag.catalogue.topic(name, kind, "cdr", "")
        policy = topics.get(POLICY_TOPIC)
        settings = content["settings"]
        learner = {k: v for k, v in settings.items() if k in LearnerSettings.model_fields}
        return RunRecord(
            profile,
            settings,
            LearnerSettings.checked(learner, found[0].name),
            topics,
            decode(plain(bag.first(policy)), BYTES).data.tobytes() if policy else b"",
        )
    except (*UNREADABLE, ValueError, KeyError, TypeError, AttributeError):
        bag.catalogue.note(f"{found[0].name} does not hold the settings of a run, and was skipped.")
        return None
