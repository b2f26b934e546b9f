"""The scores: how good embeddings are, judged on held-out rows.

To add a score, add an entry to `SCORES`. Experiments then measure it, results print it, and
scoreboards have a panel for it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from helpers.domains.dataset import Exam, SearchExam
from helpers.numerics.blocks import one_thread
from helpers.training import measuring

Scores = dict[str, float]  # one seed's figures: each score that fits the exam, and the two spreads

# Training that goes well spreads the classes about 1 apart, measured as 1 - cosine.
COLLAPSED = 0.05  # below this spread, everything points almost the same way
NEARLY_COLLAPSED = 0.3


@dataclass(frozen=True)
class Score:
    """A percentage in which higher is better."""

    name: str  # as it is printed
    axis_label: str
    exam_type: type  # the kind of exam that has this score
    measure: Callable[[Any, Sequence[int]], list[float]]  # (embedded exam, seeds) -> one for each
    chance_level: Callable[[Any], float]  # exam -> the score of the best blind guess


# A key is the score's name in code, as in `result.few_label`. An exam's first is its main score.
SCORES = {
    "few_label": Score(
        name="few-label",
        axis_label="few-label accuracy (%)",
        exam_type=Exam,
        measure=measuring.few_label_accuracy,
        chance_level=measuring.accuracy_by_chance,
    ),
    "neighbours": Score(
        name="5-NN",
        axis_label="5-NN accuracy (%)",
        exam_type=Exam,
        measure=measuring.neighbour_accuracy,
        chance_level=measuring.accuracy_by_chance,
    ),
    "recall": Score(
        name="recall@1",
        axis_label="recall@1 (%)",
        exam_type=SearchExam,
        measure=measuring.recall_at_1,
        chance_level=measuring.recall_by_chance,
    ),
}


def score(embed: measuring.Embed, exam: Exam | SearchExam, *seeds: int) -> list[Scores]:
    """An encoder's scores and spreads, once for each seed. A seed only picks the few labels."""
    embedded: measuring.EmbeddedExam | measuring.EmbeddedSearch
    with one_thread():
        if isinstance(exam, SearchExam):
            embedded = measuring.embed_search(embed, exam)
        else:
            embedded = measuring.embed_exam(embed, exam)

        by_seed: list[Scores] = [{} for _seed in seeds]
        for key, declared in _scores_of(exam).items():
            for scores, value in zip(by_seed, declared.measure(embedded, seeds), strict=True):
                scores[key] = value
        spreads = embedded.spreads()
    return [scores | spreads for scores in by_seed]


def by_chance(exam: Exam | SearchExam) -> Scores:
    """The scores of the best blind guess, and the spreads of random directions."""
    scores = {key: declared.chance_level(exam) for key, declared in _scores_of(exam).items()}
    return scores | {"within": 1, "between": 1}  # random directions have a mean cosine of 0


def _scores_of(exam: Exam | SearchExam) -> dict[str, Score]:
    """The scores that this kind of exam has."""
    return {
        key: declared for key, declared in SCORES.items() if isinstance(exam, declared.exam_type)
    }
