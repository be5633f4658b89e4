"""The README and the docs, taken apart into the blocks and commands that they show."""

import re
import shlex
from pathlib import Path
from textwrap import dedent

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)


def blocks(page):
    """(language, text) of each fenced block."""
    return [(language, dedent(text)) for language, text in FENCED.findall(page.read_text("utf-8"))]


def prose(page):
    return FENCED.sub("", page.read_text("utf-8"))


def commands(language, text):
    """The words of each command in a block."""
    lines = text.replace("\\\n", " ").splitlines()
    typed = {"sh": lines, "console": [line[2:] for line in lines if line.startswith("$ ")]}
    split = (shlex.split(line, comments=True) for line in typed.get(language, []))
    return [words for words in split if words]


def mentions(*start):
    """Every command that starts with these words, in a block or in a sentence."""
    found = []
    for page in PAGES:
        found += [words for block in blocks(page) for words in commands(*block)]
        found += [span.split() for span in re.findall(r"`([^`]+)`", prose(page))]
    return [words[len(start) :] for words in found if tuple(words[: len(start)]) == start]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}
