"""Pieces of SDF, for tests that write worlds of their own."""

from pathlib import Path

OFFICE = Path(__file__).parent / "worlds" / "office" / "office.sdf"


def box(x=1, y=1, z=0.2):
    return f"<box><size>{x} {y} {z}</size></box>"


def cylinder(radius=0.1, length=0.2):
    return f"<cylinder><radius>{radius}</radius><length>{length}</length></cylinder>"


def link(shape, pose="", name="link", part="collision"):
    geometry = f"<geometry>{shape}</geometry>"
    return f'<link name="{name}">{pose}<{part} name="part">{geometry}</{part}></link>'


def model(content, pose="", name="thing"):
    return f'<model name="{name}"><static>true</static>{pose}{content}</model>'


def pose(*values, attributes=""):
    return f"<pose {attributes}>{' '.join(map(str, values))}</pose>"


def world(*content):
    return '<sdf version="1.9">\n<world name="w">\n' + "\n".join(content) + "\n</world>\n</sdf>\n"
