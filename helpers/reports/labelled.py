"""`audit`: the measurements of labelled embeddings, as tables and a figure."""

from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from helpers.auditing.labelled import Audit, measure
from helpers.reports.page import Page, Rows, number, rate
from helpers.validate import Seed

if TYPE_CHECKING:
    from helpers.draw.picture import Picture


class Report(Audit, Page):
    def tables(self) -> list[Rows]:
        sampled = self.anchors < self.rows
        mined = rate(self.mined_false_negative_rate, self.mined_false_negative_rate_error, sampled)
        threshold = f"{number(self.threshold)} ± {number(self.threshold_error, 1)}"
        grey = rate(self.grey_zone_rate, self.grey_zone_rate_error, True)
        rates = [
            (f"{self.rows:,} rows, {self.metric} distance", "value ± sampling error", "meaning"),
            ("threshold", threshold, "90% of same-class pairs are closer"),
            ("grey_zone_rate", grey, "true negatives closer than that"),
            (
                "false_negative_rate",
                rate(self.false_negative_rate),
                "a random row shares the label",
            ),
            ("mined_false_negative_rate", mined, "the nearest other row shares the label"),
        ]
        overlap = [
            (f"{a} and {b}", f"{n} of {self.anchors:,}") for a, b, n in self.overlapping_classes
        ]
        closest = [
            (f"{i} and {j}", f"{a} and {b}", number(far))
            for i, j, a, b, far in self.closest_negatives
        ]
        scope = f"partial list, from {self.anchors:,} sampled rows (hardest_negatives gives all)"
        return [
            rates,
            [("classes that overlap most", "rows whose nearest is in the other class"), *overlap],
            [
                (f"closest negatives: {scope if sampled else 'rows'}", "labels", "distance"),
                *closest,
            ],
        ]

    def notes(self) -> list[str]:
        notes = []
        if self.collapsed:
            notes.append("These embeddings have collapsed: different classes almost coincide.")
        if -1 in self.classes or "-1" in self.classes:
            notes.append(
                "The label -1 is counted as a class. If it means unknown, drop those rows."
            )
        return notes

    def picture(self) -> "Picture":
        from helpers.draw.charts import distances

        title = f"{self.grey_zone_rate:.1%} of negatives are in the grey zone"
        return distances(title, self.positive_distances, self.negative_distances, self.threshold)


def audit(
    points: ArrayLike, labels: ArrayLike, *, metric: str = "euclidean", rng: Seed = 0
) -> Report:
    """How hard, and how often false, the negatives among these labelled embeddings are."""
    return Report(**vars(measure(points, labels, metric, rng)))
