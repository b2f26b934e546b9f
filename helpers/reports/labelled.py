"""`audit`: the measurements of `auditing`, shown as tables and a figure."""

from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from helpers.auditing.labelled import Audit, measure
from helpers.validate import Seed

if TYPE_CHECKING:
    from helpers.draw.tables import Table


class Report(Audit):
    """Shows itself in Jupyter, and prints as text. Matplotlib is not loaded until then."""

    def _tables(self) -> list["Table"]:
        from helpers.draw.tables import table

        partial = self.anchors < self.rows
        mined = f"{self.mined_false_negative_rate:.1%}"
        mined += f" ± {self.mined_false_negative_rate_error:.1%}" if partial else " (exact)"
        grey = f"{self.grey_zone_rate:.1%} ± {self.grey_zone_rate_error:.1%}"
        threshold = f"{self.threshold:#.3g} ± {self.threshold_error:.1g}"
        rates = [
            ("threshold", threshold, "90% of same-class pairs are closer"),
            ("grey_zone_rate", grey, "true negatives closer than that"),
            (
                "false_negative_rate",
                f"{self.false_negative_rate:.1%} (exact)",
                "a random other row shares the label",
            ),
            ("mined_false_negative_rate", mined, "the nearest other row shares the label"),
        ]
        overlap = [
            (f"{a} and {b}", f"{count} of {self.anchors:,}")
            for a, b, count in self.overlapping_classes
        ]
        closest = [
            (f"{i} and {j}", f"{a} and {b}", f"{far:#.3g}")
            for i, j, a, b, far in self.closest_negatives
        ]
        scope = f"partial list, from {self.anchors:,} sampled rows (hardest_negatives gives all)"
        title = f"{self.rows:,} rows, {self.metric} distance"
        return [
            table([title, "value ± error of sampling from these rows", "meaning"], rates),
            table(
                ["classes that overlap most", "rows whose nearest is in the other class"],
                overlap or [("none", 0)],
            ),
            table(
                [f"closest negatives: {scope if partial else 'rows'}", "labels", "distance"],
                closest,
            ),
        ]

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, self._tables()))

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        from helpers.draw.charts import distances

        title = f"{self.grey_zone_rate:.1%} of negatives are in the grey zone"
        figure = distances(title, self.positive_distances, self.negative_distances, self.threshold)
        bundle = figure._repr_mimebundle_()
        tables = "".join(table._repr_html_() for table in self._tables())
        return bundle | {"text/html": tables + bundle["text/html"], "text/plain": repr(self)}


def audit(
    points: ArrayLike, labels: ArrayLike, *, metric: str = "euclidean", rng: Seed = 0
) -> Report:
    """How hard, and how often false, the negatives among these labelled embeddings are."""
    return Report(**vars(measure(points, labels, metric, rng)))
