"""The one table of nodes. Nothing here needs rclpy."""

import sys

# Each has a wrapper of the same name in scripts/, for ros2 run.
NODES = {
    "critic": "cbrl_ros.nodes.agents.critic:CriticNode",
    "actor": "cbrl_ros.nodes.agents.actor:ActorNode",
    "guard": "cbrl_ros.nodes.guard.node:GuardNode",
    "watchdog": "cbrl_ros.nodes.guard.watchdog:WatchdogNode",
    "sim": "cbrl_ros.nodes.simulation.simulator:BuiltinSimNode",
    "gazebo_sim": "cbrl_ros.nodes.simulation.gazebo_sim:GazeboSimNode",
    "bridge": "cbrl_ros.nodes.simulation.gazebo_bridge:GazeboBridgeNode",
    "scorer": "cbrl_ros.nodes.results.scorer:ScorerNode",
    "recorder": "cbrl_ros.nodes.results.recorder:RecorderNode",
    "player": "cbrl_ros.nodes.simulation.player:PlayerNode",
    "goal_sim": "cbrl_ros.nodes.simulation.goal_sim:GoalSimNode",
    "goal_recorder": "cbrl_ros.nodes.results.goal_recorder:GoalRecorderNode",
    "goal_agent": "cbrl_ros.nodes.agents.goal_agent:GoalAgentNode",
    "pilot": "cbrl_ros.nodes.agents.pilot:PilotNode",
    "anticipation": "cbrl_ros.nodes.agents.anticipation:AnticipationNode",
    "view": "cbrl_ros.nodes.results.view:ViewNode",
}
HOST = (sys.executable, "-m", "cbrl_ros.nodes.host")
