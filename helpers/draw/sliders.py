"""A slider over pictures. Every frame is stored in the output, so it needs no kernel."""

import html
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from helpers.draw.picture import Picture
from helpers.numerics.arguments import as_count

MAX_FRAMES = 200
SCRIPT = Path(__file__).with_name("sliders.js")


class Slider:
    """Shows the frame for `start`. Where scripts run, one adds the controls."""

    def __init__(self, name: str, frames: dict[Any, Picture], start: Any) -> None:
        self.name, self.still = name, frames[start]._repr_mimebundle_()
        self.frames = [
            {"value": str(value), "alt": picture.alt, "src": "" if value == start else picture.url}
            for value, picture in frames.items()
        ]

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        data = html.escape(json.dumps({"name": self.name, "frames": self.frames}))
        page = (
            f'<div class="pair-slider" data-slider="{data}">'
            "<p><i>Run this cell in Jupyter to get its slider.</i></p>"
            f"{self.still['text/html']}</div>"
            f"<script>{SCRIPT.read_text(encoding='utf-8')}</script>"
        )
        return self.still | {"text/html": page}


def slider(draw: Callable[[Any], Picture], name: str, values: Iterable[Any], start: Any) -> Slider:
    """Show `draw(start)`, with a slider that swaps in the picture for each of `values`."""
    values = sorted({*values, start})
    as_count(len(values), "the number of values", most=MAX_FRAMES)
    return Slider(name, {value: draw(value) for value in values}, start)
