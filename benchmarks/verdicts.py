"""Rewrites the verdicts in docs/reproduce.md, and its pictures, from results of cbrl reproduce.

python benchmarks/verdicts.py RESULT_FOLDER...
"""

import json
import re
import sys
from pathlib import Path

from PIL import Image

from cbrl_ros.experiments.entries import select

PAGE = Path(__file__).parents[1] / "docs" / "reproduce.md"
PICTURES = PAGE.with_suffix("")


def entry_lines(entry, title, claims, folders):
    yield f"\n### {entry}: {title}\n"
    if claims:
        yield "| Claim | Measured | Criterion | Verdict |\n|---|---|---|---|"
    for claim in claims:
        cells = (claim[key].replace("|", r"\|") for key in ("claim", "measured", "criterion"))
        yield f"| {' | '.join(cells)} | **{claim['verdict']}** |"
    for file in sorted(file for folder in folders for file in folder.glob("*.png")):
        if re.fullmatch(rf"{entry}\D*", file.stem):
            Image.open(file).convert("RGB").quantize(128).save(PICTURES / file.name, optimize=True)
            yield f"\n![{file.stem}]({PICTURES.name}/{file.name})"


def main(folders):
    PICTURES.mkdir(exist_ok=True)
    claims = [c for f in folders for c in json.loads((f / "summary.json").read_text())["claims"]]
    papers = select([])
    lines = [PAGE.read_text().partition(f"\n## {papers[0][0].title}")[0].rstrip()]
    for paper, entries in papers:
        lines.append(f"\n## {paper.title}")
        for entry in entries:
            own = [claim for claim in claims if claim["entry"] == entry]
            lines += entry_lines(entry, paper.entries[entry], own, folders)
    PAGE.write_text(re.sub(r"\n{3,}", "\n\n", "\n".join(lines)) + "\n")


if __name__ == "__main__":
    main([Path(folder) for folder in sys.argv[1:]])
