"""Generated clips of a digit that bounces around a 12 x 12 frame, with cuts to other digits."""

import numpy as np

from helpers.domains.dataset import Dataset, Exam
from helpers.domains.images import split_digits
from helpers.numerics.arguments import Array, Seed, as_count, as_rng

CLIPS, FRAMES = 400, 24


class Video(Dataset):
    """A row is a frame, in order. `clip` and `time` place it. The digit changes every `shot`."""

    def __init__(self, shot: int = 8, *, rng: Seed = 0) -> None:
        shot, rng, digits = as_count(shot, "shot"), as_rng(rng), split_digits()
        self.clip, self.time = np.divmod(np.arange(CLIPS * FRAMES), FRAMES)
        cast = rng.integers(len(digits.known), size=(CLIPS, FRAMES))[self.clip, self.time // shot]
        start, angle = rng.uniform(0, 8, (CLIPS, 2)), rng.uniform(0, 2 * np.pi, CLIPS)
        speed = 0.5 * np.column_stack([np.cos(angle), np.sin(angle)])
        travelled = start[self.clip] + speed[self.clip] * self.time[:, None]
        self.pixels = _place(digits.known[cast], np.abs(travelled % 8 - 4))  # folding bounces

        mean = self.pixels.mean(axis=0)
        known, held_out = (
            _place(stills, rng.uniform(0, 4, (len(stills), 2))) - mean
            for stills in (digits.known, digits.held_out)
        )
        exam = Exam(known, digits.known_labels, held_out, digits.held_out_labels)
        super().__init__(self.pixels - mean, digits.known_labels[cast], exam)


def _place(digits: Array, corners: Array) -> Array:
    """Each digit on a blank frame, its top left corner at a (row, column) between pixels."""
    gaps = np.arange(12)[:, None] - np.arange(8) - corners[:, :, None, None]
    down, across = np.maximum(0, 1 - np.abs(gaps)).swapaxes(0, 1)
    return (down @ digits.reshape(-1, 8, 8) @ across.swapaxes(1, 2)).reshape(-1, 144)
