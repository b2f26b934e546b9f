"""Exercise 1.2d, the training loop for two encoders.

First we run the loop on *tracer* inputs, in which row i is all 0 but for a 1 in column i. A step
then moves row i of a matrix only if that side's batch held row i. So the two matrices show which
rows were picked, and which way each was moved. Last, the loop must learn from the real captions.
"""

import numpy as np
from numpy.random import Generator

from helpers.domains.captions import NAMES, Captions
from helpers.exercises.exercise import Answer
from helpers.exercises.watching import Fault, OpenExercise, numbers_in
from helpers.numerics.arguments import Array
from helpers.training.points import downhill

COLUMNS = 8
START = 0.1  # the standard deviation of the first weights
BATCH = 64
RATE = 0.002
STEPS = 300
LEAST_ACCURACY = 85  # percent; right loops score about 93
TRACERS = 300
MATRICES = ("W_image", "W_text")
TWO_MATRICES = "Return just the two matrices: `return W_image, W_text`."
Matrices = tuple[Array, Array]


def train_clip(pixels: Array, words: Array, seed: int, steps: int) -> Matrices:
    rng = np.random.default_rng(seed)
    W_image = rng.normal(0, START, (pixels.shape[1], COLUMNS))
    W_text = rng.normal(0, START, (words.shape[1], COLUMNS))
    for _ in range(steps):
        rows = rng.choice(len(pixels), BATCH, replace=False)
        move_images, move_texts, _loss = downhill(pixels[rows] @ W_image, words[rows] @ W_text)
        W_image += RATE * (pixels[rows].T @ move_images)
        W_text += RATE * (words[rows].T @ move_texts)
    return W_image, W_text


def inspect(answer: Answer, rng: Generator) -> None:
    seed = int(rng.integers(10**6))

    def traced(steps: int, seed: int = seed) -> Matrices:
        # The two sides differ in width, so that the matrices cannot be mixed up.
        return _trained(answer, np.eye(TRACERS), np.eye(TRACERS, TRACERS + 1), seed, steps)

    start = traced(0)
    _check_start(start, again=traced(0), other_seed=traced(0, seed + 1))
    first = traced(1)
    rows = _rows_of_the_step(start, first)
    _check_moves(start, first, rows)
    _check_repeatable(first, again=traced(1))
    after_many_steps = traced(100)
    rows_used = _moved_rows(start[0], after_many_steps[0])
    _check_turns(batch=len(rows), used=len(rows_used))
    _check_learning(answer, seed)


def _trained(answer: Answer, pixels: Array, words: Array, seed: int, steps: int) -> Matrices:
    returned = answer(pixels.copy(), words.copy(), seed, steps)
    if not isinstance(returned, tuple | list) or len(returned) != 2:
        raise Fault(TWO_MATRICES)
    W_image = numbers_in(returned[0], TWO_MATRICES)
    W_text = numbers_in(returned[1], TWO_MATRICES)
    shapes = (W_image.shape, W_text.shape)
    wanted = ((pixels.shape[1], COLUMNS), (words.shape[1], COLUMNS))
    if shapes == wanted[::-1]:
        raise Fault(f"The matrices came in the wrong order. {TWO_MATRICES}")
    if shapes != wanted:
        raise Fault(
            f"Your loop is tried on inputs of other sizes too. For pixels of shape {pixels.shape} "
            f"and words of shape {words.shape}, it gave the shapes {shapes}, not {wanted}. Take "
            f"the sizes from `pixels.shape[1]` and `words.shape[1]`, with {COLUMNS} columns."
        )
    return W_image, W_text


def _check_start(start: Matrices, again: Matrices, other_seed: Matrices) -> None:
    for name, matrix, repeated, other in zip(MATRICES, start, again, other_seed):
        if not np.isfinite(matrix).all() or matrix.std() > 10 * START:
            raise Fault(
                f"With steps=0, {name} is far too large. Start it with a standard deviation of "
                f"{START}, and loop over `range(steps)`."
            )
        if np.ptp(matrix) == 0:
            raise Fault(f"{name} starts with all its numbers equal. Start it at random.")
        if not np.array_equal(matrix, repeated) or np.array_equal(matrix, other):
            raise Fault(
                f"The start of {name} does not follow the seed. Take all random numbers from "
                "`rng = np.random.default_rng(seed)`."
            )


def _moved_rows(before: Array, after: Array) -> Array:
    return np.flatnonzero((before != after)[:TRACERS].any(axis=1))


def _rows_of_the_step(start: Matrices, first: Matrices) -> Array:
    """The rows of the first batch, which must be the same on both sides."""
    image_rows = _moved_rows(start[0], first[0])
    text_rows = _moved_rows(start[1], first[1])
    if len(image_rows) == 0 and len(text_rows) == 0:
        raise Fault(
            "steps=1 gave the same matrices as steps=0. Loop over `range(steps)`, and add each "
            "step's change to the matrices that you return."
        )
    for name, rows, matrix in zip(MATRICES, (image_rows, text_rows), first):
        if len(rows) == 0:
            raise Fault(f"{name} stayed still. Both encoders must learn: update both in each step.")
        if not matrix.any(axis=1).all():
            raise Fault(f"The step replaced {name}. Add the change to it, with `+=`.")
    if not np.array_equal(image_rows, text_rows):
        raise Fault(
            "The images and the captions came from different rows, so your positives are not "
            "pairs. Pick `rows` once in each step, and use them for both sides."
        )
    return image_rows


def _check_moves(start: Matrices, first: Matrices, rows: Array) -> None:
    """Compare the first step with `downhill`'s moves, in direction and in size."""
    # A tracer's embedding is its own row of the matrix.
    moves = downhill(start[0][rows], start[1][rows])[:2]
    for name, before, after, move, other_move in zip(MATRICES, start, first, moves, moves[::-1]):
        change = after[rows] - before[rows]
        if _cosine(change, move) < -0.5:
            raise Fault(
                f"{name} moved the wrong way, so the loss rises. `downhill` gives moves, not "
                "gradients: add them, with `+=`."
            )
        if _cosine(change, other_move) > 0.9:
            raise Fault(
                f"{name} got the other side's move. `downhill` returns the moves in the order of "
                "its arguments."
            )
        rate = np.linalg.norm(change) / np.linalg.norm(move)
        if not RATE / 3 < rate < 3 * RATE:
            raise Fault(f"The learning rate for {name} seems to be {rate:.1g}. Use {RATE}.")


def _check_repeatable(first: Matrices, again: Matrices) -> None:
    if not np.array_equal(first[0], again[0]):
        raise Fault(
            "The batches do not follow the seed. Take all random numbers from "
            "`rng = np.random.default_rng(seed)`."
        )


def _check_turns(batch: int, used: int) -> None:
    """In 100 steps, every row should have been picked."""
    if used == TRACERS:
        return
    if used == batch:
        raise Fault(
            "Every step used the same rows. Make the generator once, before the loop, and pick a "
            "new batch inside the loop."
        )
    raise Fault(
        f"Only {used} of {TRACERS} rows ever had a turn. Pick among all `len(pixels)` rows."
    )


def _cosine(a: Array, b: Array) -> float:
    return float(np.vdot(a, b) / np.linalg.norm(a) / np.linalg.norm(b))


def _check_learning(answer: Answer, seed: int) -> None:
    captions = Captions()
    W_image, W_text = _trained(answer, captions.inputs, captions.words, seed, STEPS)
    images = captions.exam.held_out @ W_image
    prompts = captions.words_of(f"the digit {name}" for name in NAMES) @ W_text
    distances = np.linalg.norm(images[:, None] - prompts, axis=2)
    accuracy = 100 * np.mean(distances.argmin(axis=1) == captions.exam.held_out_labels)
    if accuracy < LEAST_ACCURACY:
        raise Fault(
            f"After {STEPS} steps your encoders name {accuracy:.0f}% of the held-out images "
            f"rightly, and they need {LEAST_ACCURACY}%. In each step, embed a batch of {BATCH} "
            "with the matrices as they are now."
        )


EXERCISE = OpenExercise(
    train_clip,
    inspect,
    if_nothing="Your function returned nothing. Is the `return` missing, or inside the loop?",
)
