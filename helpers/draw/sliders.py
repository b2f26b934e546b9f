"""A slider over a picture."""

import html
import traceback
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

from IPython.display import DisplayHandle, display

from helpers.draw.picture import Picture


class Slider:
    """A widget dies with its kernel, so the picture is an output of its own, which is saved."""

    def __init__(
        self, draw: Callable[[Any], Picture], name: str, values: list[Any], start: Any
    ) -> None:
        self.draw = cache(lambda value: draw(value)._repr_mimebundle_())
        self.name, self.values, self.start = name, values, start
        self.shown, self.output = self.draw(start), DisplayHandle()

    def move(self, value: Any) -> None:
        try:
            self.shown = self.draw(value)
        except Exception:  # Jupyter would hide it, and leave the old picture up
            self.shown = {"text/html": f"<pre>{html.escape(traceback.format_exc())}</pre>"}
        self.output.update(self.shown, raw=True)

    def _ipython_display_(self) -> None:
        try:
            import ipywidgets
        except ImportError:  # some hosted notebooks have none, and get the still alone
            display(self.shown, raw=True)
            return
        self.control = ipywidgets.SelectionSlider(
            options=self.values,
            value=self.start,
            description=self.name,
            style={"description_width": "initial"},
            layout={"width": "36em", "max_width": "95%"},
        )
        self.control.observe(lambda change: self.move(change.new), "value")
        view = {"version_major": 2, "version_minor": 0, "model_id": self.control.model_id}
        hint = f"(Run this cell for a slider: {self.name}.)"
        display({"application/vnd.jupyter.widget-view+json": view, "text/plain": hint}, raw=True)
        self.output.display(self.draw(self.start), raw=True)


def slider(draw: Callable[[Any], Picture], name: str, values: Iterable[Any], start: Any) -> Slider:
    """Show `draw(value)`, and draw it again as the slider moves."""
    return Slider(draw, name, sorted({*values, start}), start)
