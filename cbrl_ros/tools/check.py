"""Listens to a robot, and compares what it hears with the robot's profile."""

from cbrl_ros.robot.profile import Profile
from cbrl_ros.robot.survey.finding import amended
from cbrl_ros.tools.check_node import check_node
from cbrl_ros.tools.check_settings import CheckSettings
from cbrl_ros.tools.diagnosis import Report, resting_findings
from cbrl_ros.tools.moves import Hindered
from cbrl_ros.tools.nudge import Nudge
from cbrl_ros.tools.standalone import own_context


def check(profile: Profile, settings: CheckSettings) -> Report:
    """Goes on as if each finding had been followed, so that one cause is named only once."""
    with own_context() as (context, ending), check_node(profile, settings, context, ending) as node:
        node.outlast_stalls()
        findings = resting_findings(node.sensors, profile)
        profile = amended(profile, findings)
        report = node.report(profile)
        if settings.nudge and (report.problems or not all(each.changes for each in findings)):
            report.problems.append("The robot was not nudged: fix the above first.")
        elif settings.nudge:
            nudge = Nudge(node, profile)
            try:
                with node.driving():
                    nudge.run()
            except Hindered as hindrance:
                report.problems.append(str(hindrance))
            findings += nudge.findings
            report.notes += nudge.notes
            report.is_complete = nudge.is_complete
        else:
            report.notes.append("Only --nudge tests the wheels, and which way the sensors point.")
    # What the motion shows replaces a guess that was made at rest.
    latest = {next(iter(finding.changes), finding.cause): finding for finding in findings}
    report.problems[:0] = map(str, latest.values())
    return report
