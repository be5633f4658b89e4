"""Pictures in a row, as an animated GIF."""

from collections.abc import Callable
from io import BytesIO

from numpy.typing import NDArray
from PIL import Image

from cbrl_ros.sampling import EvenSample

MOST_FRAMES, LONGEST_SIDE = 100, 320
SHORTEST_FRAME_MS, LONGEST_FRAME_MS = 20, 100  # browsers slow down a shorter one


class Film:
    def __init__(self) -> None:
        self._frames = EvenSample[Image.Image](MOST_FRAMES)

    def offer(self, draw: Callable[[], NDArray]) -> None:
        """`draw` gives an RGB picture. It is called only for a frame that is wanted."""
        self._frames.offer(lambda: _thumbnail(draw()))

    def gif(self, frames_a_second: float) -> bytes:
        """In real time, unless that would take over ten seconds."""
        first, *others = (f.quantize(method=Image.Quantize.FASTOCTREE) for f in self._frames.items)
        real_ms = 1000 * self._frames.stride / frames_a_second
        ms = min(max(real_ms, SHORTEST_FRAME_MS), LONGEST_FRAME_MS)
        content = BytesIO()
        first.save(content, "gif", save_all=True, append_images=others, duration=ms, loop=0)
        return content.getvalue()


def _thumbnail(picture: NDArray) -> Image.Image:
    frame = Image.fromarray(picture)
    frame.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    return frame
