"""`audit_pairs`: the measurements of pairs, as tables, a figure and advice."""

from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from helpers.audits.page import TEMPERATURE_FIRST, Page, Rows, number, rate
from helpers.audits.paired import MARGIN, POOL, SKIP, PairAudit, measure
from helpers.numerics.arguments import Seed

if TYPE_CHECKING:
    from helpers.draw.picture import Picture


class PairReport(PairAudit, Page):
    def tables(self) -> list[Rows]:
        sampled, chance = self.anchors < self.pairs, self.repeat_chance
        rates = [
            (f"{self.pairs:,} pairs, {self.metric}", f"from {self.anchors:,} anchors"),
            ("recall_at_1", rate(self.recall_at_1, self.recall_error, sampled)),
            ("recall_at_10", f"{self.recall_at_10:.1%}"),
            ("repeated_anchors", f"{self.repeated_anchors:,}"),
            ("repeated_positives", f"{self.repeated_positives:,}"),
            *((f"batches of {size} with a repeat", f"{chance[size]:.1%}") for size in chance),
        ]
        filters = [
            (
                name,
                f"{f.kept:.0%}",
                f"{f.empty:.0%}",
                "unknown" if f.false is None else f"{f.false:.0%}",
            )
            for name, f in zip(self._names().values(), self.filters.values())
        ]
        header = f"on the {POOL} hardest", "kept", "anchors with none", "first is false"
        sample = [(anchor, row, number(score)) for anchor, row, score in self.mined_sample]
        return [
            rates,
            [header, *filters],
            [("sample: anchor", "its hardest negative", "score"), *sample],
        ]

    def _names(self) -> dict[str, str]:
        cap, margin = f"a cap at {number(self.cap)}", f"a margin of {MARGIN:.0%}"
        return {"none": "no filter", "skip": f"skipping {SKIP} ranks", "cap": cap, "margin": margin}

    def notes(self) -> list[str]:
        false, notes, advice = self.mined_false_negative_rate, [], [TEMPERATURE_FIRST]
        usable = [name for name in ("margin", "cap", "skip") if self.filters[name].empty < 0.25]
        if false is None:
            notes.append(
                "Without labels, this audit cannot know how many mined negatives are false. "
                "Read the sample. Each negative is a row of positives: does it suit the anchor?"
            )
            remedy = f"try {self._names()[usable[0]]}, and read again" if usable else "do not"
            advice.append(f"If the pairs that you read are true negatives, mine; if not, {remedy}.")
        elif false < 0.1:
            advice.append(f"Then try mining, since only {false:.0%} of mined negatives are false.")
        else:
            advice.append(
                f"Before you mine, remove negatives with the anchor's label: {false:.0%} have it."
            )
        if self.pairs > 100 and self.recall_at_10 < 20 / self.pairs:
            advice[1:] = ["But recall is near chance: does each positive line up with its anchor?"]
        elif self.positive_scores.min() >= (1 - 1e-6 if self.metric == "cosine" else 0):
            advice[1:] = ["But each positive is its own anchor: did you pass one array twice?"]
        if self.repeat_chance[128] > 0.05:
            advice.append(
                "Keep repeats out of a batch, where each is a false negative of the other."
            )
        return [*notes, " ".join(advice)]

    def picture(self) -> "Picture":
        from helpers.draw.distributions import scores

        title = "Each anchor's positive, and its hardest negative"
        return scores(title, self.positive_scores, self.hardest_scores, self.cap)


def audit_pairs(
    anchors: ArrayLike,
    positives: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    metric: str = "cosine",
    rng: Seed = 0,
) -> PairReport:
    """What mining would find for these pairs of embeddings. `labels`, if any, has one a pair."""
    return PairReport(**vars(measure(anchors, positives, labels, metric, rng)))
