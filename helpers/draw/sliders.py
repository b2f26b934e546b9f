"""A slider over pictures. Every frame is stored in the cell's output, so it needs no kernel.

The output is an <img> of the first frame to show, inside a <div> that holds all the frames as
JSON. The script in sliders.js adds the controls. Where scripts cannot run, the image still shows.
"""

import html
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from helpers.draw.picture import Picture
from helpers.numerics.arguments import as_count

MAX_FRAMES = 200  # Each frame adds tens of kilobytes to the notebook.
SCRIPT = Path(__file__).with_name("sliders.js")


class Slider:
    """A picture for each value of the quantity called `name`. It opens at the value `start`."""

    def __init__(self, name: str, pictures: dict[Any, Picture], start: Any) -> None:
        self.name = name
        self.start_output = pictures[start]._repr_mimebundle_()
        self.frames = []
        for value, picture in pictures.items():
            # The script takes the starting frame from the <img>, so it is not stored twice.
            source = "" if value == start else picture.url
            self.frames.append({"value": str(value), "alt": picture.alt, "src": source})

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        """Jupyter calls this to display the slider. Formats other than HTML show one frame."""
        data = json.dumps({"name": self.name, "frames": self.frames})
        image = self.start_output["text/html"]
        script = SCRIPT.read_text(encoding="utf-8")
        page = (
            f'<div class="pair-slider" data-slider="{html.escape(data)}">'
            "<p><i>Run this cell in Jupyter to get its slider.</i></p>"
            f"{image}</div>"
            f"<script>{script}</script>"
        )
        return self.start_output | {"text/html": page}


def slider(draw: Callable[[Any], Picture], name: str, values: Iterable[Any], start: Any) -> Slider:
    """Show `draw(start)`, with a slider that swaps in the picture for each of `values`."""
    values = sorted({*values, start})
    as_count(len(values), "the number of values", most=MAX_FRAMES)
    pictures = {value: draw(value) for value in values}
    return Slider(name, pictures, start)
