"""The exercises that have one right output for each input. Each has a file, named as its function.

A file has the inputs to try, the right answer, and a function that imitates each usual mistake.
"""

from helpers.exercises.cases import (
    count_kinds,
    flag_suspects,
    info_nce_loss,
    largest_batch,
    mine_with_margin,
    negatives_needed,
    own_copies,
    pick_positive,
    possible_positives,
    score_matrix,
    simclr_loss,
    walk_ends,
    window_pairs,
)

EXERCISES = {
    "1.1": pick_positive.EXERCISE,
    "1.1b": info_nce_loss.EXERCISE,
    "1.2": possible_positives.EXERCISE,
    "1.3": window_pairs.EXERCISE,
    "1.4": walk_ends.EXERCISE,
    "2.1": count_kinds.EXERCISE,
    "2.2": negatives_needed.EXERCISE,
    "2.3": flag_suspects.EXERCISE,
    "2.4": mine_with_margin.EXERCISE,
    "3.1": score_matrix.EXERCISE,
    "3.2": largest_batch.EXERCISE,
    "3.3": simclr_loss.EXERCISE,
    "3.4": own_copies.EXERCISE,
}
