"""Grids of the course's digit images: views, nearest neighbours, and a corpus to search."""

from collections.abc import Callable

import numpy as np

from helpers.domains.coloured import ColouredDigits
from helpers.domains.houses import PICTURES, HouseNumbers
from helpers.draw.coordinates import as_points
from helpers.draw.examples import examples
from helpers.draw.picture import Picture
from helpers.numerics.arguments import Array, as_array, as_count
from helpers.numerics.vectors import unit

IMAGES_BESIDE = 8  # This many views or neighbours fit beside the first image of a row.
VIEWED_DIGITS = (2, 4, 7)
ANCHORS = 4  # `neighbours` has a row for each of this many images.
NUMBERS_EACH_SIDE = 2  # `corpus` shows this many house numbers on each side of the query's.
HIGHEST_NUMBER = 999


def views(title: str, digits: ColouredDigits, versions: Array) -> Picture:
    """Show three images, each beside its first views. `versions` comes from `digits.views`."""
    versions = as_array(versions, "versions", 3)
    rows = {}
    for digit in VIEWED_DIGITS:
        first_image = np.argmax(digits.labels == digit)
        row = [("the image", digits.images[first_image])]
        for view in versions[:IMAGES_BESIDE, first_image]:
            row.append(("view", digits.image(view)))
        rows[f"a {digit}"] = row
    return examples(title, rows)


def neighbours(title: str, digits: ColouredDigits, encoder: Callable[[Array], Array]) -> Picture:
    """Show the first four held-out images, each beside its nearest neighbours by cosine."""
    embeddings = as_points(encoder(digits.exam.held_out), "the encoder's output")
    directions = unit(embeddings)
    labels = digits.exam.held_out_labels
    images = digits.held_out_images
    rows = {}
    for anchor in range(ANCHORS):
        cosines = directions @ directions[anchor]
        cosines[anchor] = -np.inf  # An image is not its own neighbour.
        nearest_first = np.argsort(-cosines, kind="stable")

        row = [("anchor", images[anchor])]
        for neighbour in nearest_first[:IMAGES_BESIDE]:
            row.append((str(labels[neighbour]), images[neighbour]))
        rows[f"image {anchor}, a {labels[anchor]}"] = row
    return examples(f"{title}: an image, then its nearest neighbours", rows)


def corpus(title: str, houses: HouseNumbers, query: int, *, per_number: int) -> Picture:
    """Show a picture of the house number `query`, above the part of the corpus around it.

    The corpus has a column for that number and for two on each side, with `per_number` pictures
    in each. The first picture of the query's number is its positive. The rest are false negatives.
    """
    highest_query = HIGHEST_NUMBER - NUMBERS_EACH_SIDE
    query = as_count(query, "query", least=NUMBERS_EACH_SIDE, most=highest_query)
    per_number = as_count(per_number, "per_number", most=PICTURES - 1)  # The last is the query.
    pictures = houses.views()  # indexed by [which picture, house number]
    numbers = range(query - NUMBERS_EACH_SIDE, query + NUMBERS_EACH_SIDE + 1)

    rows = {"the query": [("anchor", houses.image(pictures[-1, query]))]}
    for which in range(per_number):
        role = "positive" if which == 0 else "false negative"
        row = []
        for number in numbers:
            caption = role if number == query else f"{number:03}"
            row.append((caption, houses.image(pictures[which, number])))
        rows[f"corpus, picture {which + 1}"] = row
    return examples(title, rows)
