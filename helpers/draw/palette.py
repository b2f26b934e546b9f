"""Store a figure with a palette of at most 256 colours, which takes a third of the bytes.

Pillow can choose a palette itself, but its choice tints the flat fills. The palette here holds the
commonest colours exactly, and approximates only the rare ones, which lie along smoothed edges.
"""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageColor

from helpers.numerics.arguments import Array

MAX_COLOURS = 20_000  # Only a photo has more colours than this, and it needs them all.
COMMON_COLOURS = 40  # This many places in the palette go to the commonest colours,
BLENDED_COLOURS = 200  # and this many to colours that stand in for all the others.


def with_palette(image: Image.Image, keep: Sequence[str]) -> Image.Image:
    """Convert an RGB image to a palette that includes the colours in `keep`. A photo stays RGB."""
    counts_and_colours = image.getcolors(MAX_COLOURS)
    if not counts_and_colours:
        return image
    commonest_first = sorted(counts_and_colours, reverse=True)
    colours = np.array([colour for _count, colour in commonest_first])

    palette = _choose_palette(colours, keep)
    nearest = _nearest_in_palette(colours, palette)
    converted = Image.fromarray(_replace_pixels(image, colours, nearest))
    converted.putpalette(palette.ravel().tolist())
    return converted


def _choose_palette(colours: Array, keep: Sequence[str]) -> Array:
    """Return the palette as (red, green, blue) rows. `colours` has the commonest first."""
    common = colours[:COMMON_COLOURS]
    kept = [ImageColor.getrgb(colour) for colour in keep]

    # Pillow chooses the rest, from an image that has one pixel of each colour.
    strip = Image.fromarray(colours[np.newaxis].astype(np.uint8))
    reduced = strip.quantize(BLENDED_COLOURS, method=Image.Quantize.MAXCOVERAGE)
    blended = np.reshape(reduced.getpalette() or [], (-1, 3))
    return np.vstack([common, kept, blended[:BLENDED_COLOURS]])


def _nearest_in_palette(colours: Array, palette: Array) -> Array:
    """For each colour, return the row of the palette that is closest to it."""
    # The squared distance is |c|² - 2 c·p + |p|². We leave out |c|², as it is the same for every p.
    squared_lengths = (palette**2).sum(axis=1)
    distances = squared_lengths - 2.0 * colours @ palette.T
    return distances.argmin(axis=1)


def _replace_pixels(image: Image.Image, colours: Array, replacements: Array) -> Array:
    """Return a 2-D array of the image's pixels, with `replacements[i]` in place of `colours[i]`."""
    # A colour's three bytes are read as one number, its code, which can index a table.
    colour_codes = colours @ [1, 256, 256**2]
    table = np.zeros(256**3, dtype=np.uint8)
    table[colour_codes] = replacements

    # NumPy has no three-byte integer. So each pixel gets a fourth byte, which is then masked off.
    padded_pixels = np.frombuffer(image.tobytes("raw", "RGBX"), dtype="<u4")
    pixel_codes = padded_pixels & 0x00FFFFFF
    return table[pixel_codes].reshape(image.height, image.width)
