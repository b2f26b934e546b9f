"""Generated clips of a digit that bounces around a 12 x 12 frame, with cuts to other digits."""

import numpy as np

from helpers.domains.dataset import Dataset
from helpers.domains.exams import Exam
from helpers.domains.images import SIDE, interpolation_weights, split_digits
from helpers.numerics.arguments import Array, Seed, as_count, as_rng

CLIPS = 400
FRAMES = 24  # in each clip
FRAME_SIDE = 12  # in pixels
ROOM = FRAME_SIDE - SIDE  # how far a digit can move before it meets the other edge
SPEED = 0.5  # in pixels a frame


class Video(Dataset):
    """A row is a frame, in order. `clip` says which clip it is from, and `time` when in that clip.

    The digit changes every `shot` frames. The exam has stills: each digit once, at a random place.
    """

    def __init__(self, shot: int = 8, *, rng: Seed = 0) -> None:
        shot = as_count(shot, "shot")
        rng = as_rng(rng)
        digits = split_digits()
        self.clip, self.time = np.divmod(np.arange(CLIPS * FRAMES), FRAMES)

        # A clip has at most FRAMES shots, so that many images are enough for any `shot`.
        image_of_shot = rng.integers(len(digits.known), size=(CLIPS, FRAMES))
        image_of_frame = image_of_shot[self.clip, self.time // shot]
        corners = _bouncing_corners(self.clip, self.time, rng)
        self.pixels = _place_on_frames(digits.known[image_of_frame], corners)

        mean = self.pixels.mean(axis=0)
        known = _random_stills(digits.known, rng) - mean
        held_out = _random_stills(digits.held_out, rng) - mean
        exam = Exam(known, digits.known_labels, held_out, digits.held_out_labels)
        super().__init__(self.pixels - mean, digits.known_labels[image_of_frame], exam)


def _bouncing_corners(clip: Array, time: Array, rng: np.random.Generator) -> Array:
    """For each frame, the (row, column) of the digit's top left corner.

    Each clip moves along a random straight line. Folding that line back and forth, so that it
    stays between 0 and ROOM, makes the digit bounce off the edges.
    """
    round_trip = 2 * ROOM
    starts = rng.uniform(0, round_trip, size=(CLIPS, 2))
    angles = rng.uniform(0, 2 * np.pi, size=CLIPS)
    velocities = SPEED * np.column_stack([np.cos(angles), np.sin(angles)])
    unfolded = starts[clip] + velocities[clip] * time[:, None]
    return np.abs(unfolded % round_trip - ROOM)


def _random_stills(digits: Array, rng: np.random.Generator) -> Array:
    corners = rng.uniform(0, ROOM, size=(len(digits), 2))
    return _place_on_frames(digits, corners)


def _place_on_frames(digits: Array, corners: Array) -> Array:
    """Each digit on a blank frame, with its top left corner at a (row, column).

    A corner may lie between pixels, and then the ink is shared among the nearest ones. One matrix
    product moves the digit's rows down, and a second moves its columns across.
    """
    # The shift that would carry each line of the digit exactly onto each line of the frame.
    shifts = np.arange(FRAME_SIDE)[:, None] - np.arange(SIDE)
    gaps = shifts - corners[:, :, None, None]  # [digit, row or column, frame's line, digit's line]
    weights = interpolation_weights(gaps)
    move_down = weights[:, 0]
    move_across = weights[:, 1].swapaxes(1, 2)
    frames = move_down @ digits.reshape(-1, SIDE, SIDE) @ move_across
    return frames.reshape(len(digits), -1)
