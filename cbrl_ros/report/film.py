"""Pictures in a row, as an animated GIF."""

from collections.abc import Callable
from io import BytesIO

from numpy.typing import NDArray
from PIL import Image

MOST_FRAMES, LONGEST_SIDE = 100, 320
SHORTEST_FRAME_MS, LONGEST_FRAME_MS = 20, 100  # browsers slow down a shorter one


class Film:
    """It keeps an even sample of the frames, however many come."""

    def __init__(self) -> None:
        self._frames: list[Image.Image] = []
        self._offered, self._stride = 0, 1

    def offer(self, draw: Callable[[], NDArray]) -> None:
        """`draw` gives an RGB picture. It is called only for a frame that is wanted."""
        if self._offered % self._stride == 0:
            frame = Image.fromarray(draw())
            frame.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
            self._frames.append(frame)
            if len(self._frames) > MOST_FRAMES:
                self._frames, self._stride = self._frames[::2], 2 * self._stride
        self._offered += 1

    def gif(self, frames_a_second: float) -> bytes:
        """In real time, unless that would take over ten seconds."""
        first, *others = (f.quantize(method=Image.Quantize.FASTOCTREE) for f in self._frames)
        ms = min(max(1000 * self._stride / frames_a_second, SHORTEST_FRAME_MS), LONGEST_FRAME_MS)
        content = BytesIO()
        first.save(content, "gif", save_all=True, append_images=others, duration=ms, loop=0)
        return content.getvalue()
