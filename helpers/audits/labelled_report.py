"""`audit`: the measurements of labelled embeddings, as tables and a figure."""

from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from helpers.audits.labelled import HARD, Audit, measure
from helpers.audits.page import TEMPERATURE_FIRST, Page, Rows, number, rate
from helpers.numerics.arguments import Seed

if TYPE_CHECKING:
    from helpers.draw.picture import Picture


SAMPLE = (
    "If these rows are a sample, mining all your data will find more false negatives than this."
)
JUST_PAIRS = (
    "These classes are just pairs, so the labels cannot say which negatives are false. "
    "Use audit_pairs(anchors, positives)."
)


class Report(Audit, Page):
    def tables(self) -> list[Rows]:
        sampled = self.anchors < self.rows
        mined = rate(self.mined_false_negative_rate, self.mined_false_negative_rate_error, sampled)
        threshold = f"{number(self.threshold)} ± {number(self.threshold_error, 1)}"
        grey = rate(self.grey_zone_rate, self.grey_zone_rate_error, True)
        rates = [
            (f"{self.rows:,} rows, {self.metric} distance", "value", "meaning"),
            ("threshold", threshold, "90% of same-class pairs are closer"),
            *(
                []
                if self.cap is None
                else [("cap", number(self.cap), "the threshold, as a cosine")]
            ),
            ("grey_zone_rate", grey, "true negatives that are closer too"),
            (
                "hard_negatives_lost",
                f"{self.hard_negatives_lost:.1%}",
                f"of each row's {HARD} hardest, those a cap there drops",
            ),
        ]
        if self.just_pairs:  # such labels cannot say which negatives are false
            return [rates]
        rates += [
            (
                "false_negative_rate",
                rate(self.false_negative_rate),
                "a random row shares the label",
            ),
            ("mined_false_negative_rate", mined, "the nearest other row shares the label"),
        ]
        ranks = list(self.false_by_rank)
        shares = {"whole set": self.false_by_rank}
        shares |= {
            f"batch of {b}": s for b, s in self.false_by_rank_in_batch.items() if b < self.rows
        }
        by_rank = [
            (k, *(f"{s[r]:.0%}" if r in s else "" for r in ranks)) for k, s in shares.items()
        ]
        overlap = [
            (f"{a} and {b}", f"{n} of {self.anchors:,}") for a, b, n in self.overlapping_classes
        ]
        closest = [
            (f"{i} and {j}", f"{a} and {b}", number(far))
            for i, j, a, b, far in self.closest_negatives
        ]
        scope = "partial list (hardest_negatives gives all)" if sampled else "rows"
        return [
            rates,
            [("false at rank", *ranks), *by_rank],
            [("classes most confused", "rows whose nearest is in the other"), *overlap],
            [(f"closest negatives: {scope}", "labels", "distance"), *closest],
        ]

    def notes(self) -> list[str]:
        notes = []
        if self.collapsed:
            notes.append("These embeddings have collapsed: different classes almost coincide.")
        if -1 in self.classes or "-1" in self.classes:
            notes.append(
                "The label -1 is counted as a class. If it means unknown, drop those rows."
            )
        if self.just_pairs:
            return [*notes, JUST_PAIRS]
        return [*notes, SAMPLE, " ".join([TEMPERATURE_FIRST, *self._advice()])]

    def _advice(self) -> list[str]:
        mined = self.mined_false_negative_rate
        if self.collapsed:
            return [
                "If that does not cure the collapse, check that positives line up with anchors."
            ]
        if self.grey_zone_rate > 0.85:
            return [
                "But classmates are no closer than other rows: do the labels line up with them?"
            ]
        if mined < 0.1:
            return [f"Then try mining, since only {mined:.0%} of nearest rows are false."]
        whole, batch = _skip(self.false_by_rank), _skip(self.false_by_rank_in_batch[128])
        return [
            f"As {mined:.0%} of nearest rows are false, make classmates positives, not negatives.",
            f"On unlabelled rows, skip {whole} ranks of the whole set, or {batch} of a batch of "
            "128, to get that share under a quarter.",
        ]

    def picture(self) -> "Picture":
        from helpers.draw.distributions import distances

        title = f"{self.grey_zone_rate:.1%} of negatives are grey pairs"
        return distances(title, self.positive_distances, self.negative_distances, self.threshold)


def _skip(shares: dict[int, float]) -> str:
    safe = [rank for rank, share in shares.items() if share < 0.25]
    return f"about {safe[0]}" if safe else f"over {max(shares)}"


def audit(
    points: ArrayLike, labels: ArrayLike, *, metric: str = "euclidean", rng: Seed = 0
) -> Report:
    """How hard, and how often false, the negatives among these labelled embeddings are."""
    return Report(**vars(measure(points, labels, metric, rng)))
