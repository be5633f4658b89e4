import pytest

from cbrl_ros.bags.catalogue import Topic
from cbrl_ros.bags.choice import choose
from cbrl_ros.bags.messages import RANGE, SCAN
from cbrl_ros.bags.settings import BagChoice
from cbrl_ros.errors import UserError
from cbrl_ros.robot.motion import COMMAND_TYPES, ODOMETRY_TYPE
from cbrl_ros.robot.profile import load_profile

TYPES = {"odom": ODOMETRY_TYPE, "scan": SCAN, "vel": COMMAND_TYPES["twist"], "": RANGE}
TWO_ROBOTS = "/a/odom /a/scan /a/cmd_vel /b/odom /b/scan /b/cmd_vel"


def topics(names):
    return [
        Topic(name, next(kind for word, kind in TYPES.items() if word in name), "cdr", "", 5)
        for name in names.split()
    ]


def chosen(names, robot=None, **options):
    choice = choose(topics(names), BagChoice(**options), robot and load_profile(robot))
    return " ".join(name for role in choice.names.values() for name in role)


@pytest.mark.parametrize(
    ("held", "expected"),
    [
        ("/scan /scan_filtered /odom /odom_rf2o /cmd_vel /cmd_vel_nav", "/scan /odom /cmd_vel"),
        ("/r/lidar_scan /r/wheel_odom /r/set_vel", "/r/lidar_scan /r/wheel_odom /r/set_vel"),
        ("/base/odom /ground_truth/odom /cmd_vel", "/base/odom /cmd_vel"),
        ("/odom /scan /other/odom /other/scan", "/scan /odom"),
        ("/sonar/left /sonar/right /cliff /odom", "/sonar/left /sonar/right /odom"),
        ("/a/odom /a/scan /b/scan /b/cmd_vel /a/cmd_vel", "/a/scan /a/odom /a/cmd_vel"),
    ],
)
def test_the_usual_names_decide_without_asking(held, expected):
    assert chosen(held) == expected


def test_a_shipped_robot_is_recognised_in_any_namespace():
    held = topics(" ".join(f"/lab/k1/ir{index}" for index in range(8)))
    choice = choose(held[::-1], BagChoice(), None)
    assert (choice.profile.name, choice.ranges) == ("khepera", held)


@pytest.mark.parametrize(
    ("held", "question"),
    [(TWO_ROBOTS, "/a/odom, /b/odom.*--bag-namespace"), ("/front/scan /rear/scan", "--ranges")],
)
def test_an_ambiguous_choice_is_asked_about(held, question):
    with pytest.raises(UserError, match=question):
        chosen(held)


def test_one_answer_settles_the_other_topics():
    expected = "/b/scan /b/odom /b/cmd_vel"
    assert chosen(TWO_ROBOTS, bag_namespace="b") == chosen(TWO_ROBOTS, odom="b/odom") == expected
    assert chosen("/front/scan /rear/scan", ranges="front/scan, /rear/scan").count("scan") == 2


def test_another_robots_sensor_never_stands_in_for_a_missing_one():
    assert chosen("/a/odom /b/odom /b/scan", odom="/a/odom") == "/a/odom"


def test_a_robots_scan_is_found_under_another_name_but_its_other_sensors_are_not_guessed():
    assert chosen("/base_scan", robot="turtlebot3") == "/base_scan"
    with pytest.raises(UserError, match=r"ir0, ir1.*It holds /base_scan"):
        chosen("/base_scan", robot="khepera")


def test_a_misspelt_topic_lists_those_that_would_do():
    with pytest.raises(UserError, match=r"--odom is /odo, .*give one of /a/odom, /b/odom"):
        chosen(TWO_ROBOTS, odom="/odo")


def test_a_bag_with_nothing_usable_lists_what_it_holds():
    held = [Topic("/odom", ODOMETRY_TYPE, "ros1", "", 3), Topic("/scan", SCAN, "cdr", "", 0)]
    with pytest.raises(UserError, match=r"/odom .*3 messages, not in CDR.*/scan .*0 messages"):
        choose(held, BagChoice(), None)
