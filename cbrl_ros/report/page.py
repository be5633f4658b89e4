"""A self-contained HTML page. Everything given as text is escaped."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape
from io import BytesIO
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from PIL import Image

from cbrl_ros.files import write_atomically
from cbrl_ros.report.verdict import Verdict

BLUE, ORANGE, GREEN, RED, PURPLE, GREY = COLOURS = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#d55e00",
    "#cc79a7",
    "#6b7280",
)

STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1f2937; background: #fff;
       max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h2 { margin-top: 2.2rem; border-bottom: 1px solid #e5e7eb }
figure { margin: 1rem 0 } img, svg { max-width: 100%; height: auto }
figcaption { color: #4b5563; font-size: .9rem }
.verdict { border-left: .4rem solid; background: #f9fafb; padding: .6rem 1rem; margin: 1rem 0 }
.verdict ul { margin: .4rem 0 0 }
.table { overflow: auto; max-height: 36rem; margin: 1rem 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; font-size: .92rem }
th, td { padding: .25rem .8rem; text-align: left; border-bottom: 1px solid #e5e7eb }
th { position: sticky; top: 0; background: #f3f4f6 }
"""


def new_figure(width: float = 9.0, height: float = 3.0) -> Figure:
    """A figure in the project's style, sized in inches. A dollar sign in a label stays text."""
    matplotlib.rcParams.update(
        {
            "text.parse_math": False,
            "font.size": 9,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.prop_cycle": cycler(color=COLOURS),
            "legend.frameon": False,
        }
    )
    return Figure(figsize=(width, height), dpi=110, layout="constrained")


class Page:
    def __init__(self, title: str) -> None:
        self._title = escape(title)
        self._verdicts: list[str] = []
        self._parts: list[str] = []

    def heading(self, text: str) -> None:
        self._parts.append(f"<h2>{escape(text)}</h2>")

    def text(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>")

    def verdict(self, verdict: Verdict, subject: str = "") -> None:
        """Goes to the top of the page, after any earlier one."""
        colour = {True: GREEN, False: RED, None: GREY}[verdict.good]
        causes = "".join(f"<li>{escape(cause)}</li>" for cause in verdict.causes)
        self._verdicts.append(
            f'<div class="verdict" style="border-color: {colour}"><strong>'
            f"{escape(subject + verdict.text)}</strong>{causes and f'<ul>{causes}</ul>'}</div>"
        )

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        body = "".join(_row("td", row) for row in rows)
        self._parts.append(f'<div class="table"><table>{_row("th", header)}{body}</table></div>')

    def figure(self, figure: Figure, caption: str) -> None:
        """With a palette, which makes a dense figure a third of the size."""
        canvas, png = FigureCanvasAgg(figure), BytesIO()
        canvas.draw()
        picture = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        picture.quantize(method=Image.Quantize.MAXCOVERAGE).save(png, "png")
        self.image(png.getvalue(), "image/png", caption)

    def image(self, content: bytes, media_type: str, caption: str) -> None:
        source = f"data:{media_type};base64,{b64encode(content).decode()}"
        self._parts.append(
            f'<figure><img src="{source}" alt="{escape(caption)}">'
            f"<figcaption>{escape(caption)}</figcaption></figure>"
        )

    def write(self, path: Path) -> None:
        head = (
            '<!doctype html><html lang="en"><meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f"<title>{self._title}</title><style>{STYLE}</style><h1>{self._title}</h1>"
        )
        parts = [head, *self._verdicts, *self._parts, "</html>"]
        write_atomically(path, "\n".join(parts).encode(errors="replace"))


def _row(tag: str, cells: Sequence[object]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(_cell(cell))}</{tag}>" for cell in cells) + "</tr>"


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return "" if value is None else str(value)
