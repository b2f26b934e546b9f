"""`audit`: the measurements of labelled embeddings, in words and a figure."""

from typing import TYPE_CHECKING

from helpers.audits.labelled import RANKS, THRESHOLD_SHARE, Audit
from helpers.audits.page import FEW_FALSE, USE_THE_LABELS, Page, Rows, format_number
from helpers.numerics.arguments import Array, ArrayLike, Seed
from helpers.pairs import sample_pairs

if TYPE_CHECKING:
    from helpers.draw.picture import Picture

SHOWN_NEGATIVES = 3  # The table shows this many of the closest pairs.

# Labels seem unrelated to their rows if both of these hold:
MOSTLY_GREY = 0.8  # More than this share of negatives are grey. Random labels give 0.9.
NEAR_CHANCE = 0.1  # The mined false rate is under this share of the way from chance level to 1.


def audit(
    points: ArrayLike, labels: ArrayLike, *, metric: str = "euclidean", rng: Seed = 0
) -> "Report":
    """Report how hard, and how often false, the negatives among these labelled embeddings are."""
    return Report(points, labels, metric, rng)


class Report(Audit, Page):
    """An `Audit` that shows itself in Jupyter, and prints as text."""

    def classmates(self, n: int, *, rng: Seed = 0) -> Array:
        """Return `n` random pairs of row numbers. The two rows of a pair have the same label."""
        sorted_rows = sample_pairs(self._class_numbers, n, kind="positive", rng=rng)
        return self._space.order[sorted_rows]  # These are the caller's row numbers.

    def findings(self) -> list[str | Rows]:
        parts: list[str | Rows] = [self._about_the_input()]
        if not self.just_pairs:  # Labels that only mark out pairs cannot say what is false.
            parts.append(self._about_false_negatives())
        parts.append(self._about_grey_pairs())
        parts.append(self._about_the_closest_negatives())
        parts.append(self._table_of_closest_negatives())
        return parts

    def _about_the_input(self) -> str:
        text = (
            f"You gave {self.rows:,} rows in {len(self.classes):,} classes. We measured "
            f"{self.metric} distances."
        )
        if -1 in self.classes or "-1" in self.classes:
            text += " The label -1 is counted as a class. If it means unknown, drop those rows."
        return text

    def _about_false_negatives(self) -> str:
        return (
            "A negative is false if it has its anchor's label. Of random negatives, "
            f"{self.false_negative_rate:.1%} are false. A miner takes the nearest row, and "
            f"{self.mined_false_negative_rate:.1%} of those are false."
        )

    def _about_grey_pairs(self) -> str:
        return (
            f"{THRESHOLD_SHARE:.0%} of pairs with the same label are closer than "
            f"{format_number(self.threshold)}. Of pairs with different labels, "
            f"{self.grey_zone_rate:.1%} are also that close. We call those grey pairs, because by "
            "distance they look like positives."
        )

    def _about_the_closest_negatives(self) -> str:
        text = "These are the closest rows with different labels. Check them for wrong labels."
        if self.anchors < self.rows:
            text += f" We searched from {self.anchors:,} sampled rows."
        return text

    def _table_of_closest_negatives(self) -> Rows:
        table = [["rows", "labels", "distance"]]
        for pair in self.closest_negatives[:SHOWN_NEGATIVES]:
            rows = f"{pair.row} and {pair.other_row}"
            labels = f"{pair.label} and {pair.other_label}"
            table.append([rows, labels, format_number(pair.distance)])
        return table

    def next_step(self) -> str:
        if self.just_pairs:
            return "these classes are just pairs, so give their two ends to audit_pairs."
        if self.collapsed:
            return (
                "these embeddings have collapsed: different classes almost coincide. Check that "
                "each positive lines up with its anchor, and train again."
            )
        if self._labels_seem_unrelated():
            return (
                "classmates are hardly closer than other rows. Check that the labels line up with "
                "the rows. If they do, these embeddings cannot yet tell which negatives are hard."
            )
        return f"{USE_THE_LABELS} {self._advice_without_labels()}"

    def _labels_seem_unrelated(self) -> bool:
        """Return whether the figures are about what randomly shuffled labels would give."""
        chance_level = self.false_negative_rate
        just_above_chance = chance_level + NEAR_CHANCE * (1 - chance_level)
        nearest_is_like_random = self.mined_false_negative_rate < just_above_chance
        return self.grey_zone_rate > MOSTLY_GREY and nearest_is_like_random

    def _advice_without_labels(self) -> str:
        opening = "For other data like this with no labels,"
        few = f"{FEW_FALSE:.0%}"
        if self.skip is None:
            last_rank = min(RANKS[-1], self.rows - 1)
            return f"{opening} do not mine either: over {few} are false at rank {last_rank}."
        if self.skip == 0:
            return f"{opening} mining needs no skip: under {few} of the nearest are false."
        return (
            f"{opening} skip the {self.skip} nearest when you mine. Then under {few} are false. "
            "A larger set needs a larger skip."
        )

    def picture(self) -> "Picture":
        from helpers.draw.distributions import distances

        title = f"{self.grey_zone_rate:.1%} of negatives are grey pairs"
        return distances(title, self.positive_distances, self.negative_distances, self.threshold)
