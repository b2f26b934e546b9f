"""`audit_pairs`: the measurements of pairs, in words and a figure."""

from typing import TYPE_CHECKING, Any

from helpers.audits.page import FEW, Page, number
from helpers.audits.paired import MARGIN, SKIP, PairAudit
from helpers.numerics.arguments import ArrayLike, Seed, as_rng
from helpers.numerics.copies import Pairs

if TYPE_CHECKING:
    from helpers.draw.picture import Picture


class PairReport(PairAudit, Page):
    def findings(self) -> list[str]:
        distinct, false = self.pairs - self.repeated_anchors, self.mined_false_negative_rate
        sample = f" We searched from {self.anchors:,} of them." * (self.anchors < distinct)
        told = [
            f"{self.pairs:,} pairs hold {distinct:,} distinct anchors.{sample} There are "
            f"{self.candidates:,} distinct candidates, scored by {self.metric}.",
            f"An anchor finds a positive of its own first {self.recall_at_1:.1%} of the time, and "
            f"among the first ten {self.recall_at_10:.1%} of the time.",
        ]
        if self.repeat_chance[32] > 0.05:
            told.append(
                f"{self.repeat_chance[32]:.0%} of batches of 32 pairs hold one anchor or positive "
                "twice, which makes a false negative unless the sampler prevents it."
            )
        if false is None:
            return [*told, "Without labels, only reading can show if a mined negative is false:"]
        return [*told, f"{false:.0%} of the hardest negatives have the anchor's label. A sample:"]

    def examples(self) -> list[tuple[Any, ...]]:
        rows = [(anchor, row, number(score)) for anchor, row, score in self.mined_sample]
        source = "corpus" if self.corpus else "positives"
        return [("row of anchors", f"its hardest negative: row of {source}", "score"), *rows]

    def next_step(self) -> str:
        if self.passed_twice:
            return "each positive is its own anchor. Did you pass one array twice?"
        if self.shuffled:
            return (
                "positives score hardly higher than random rows. Does each line up with its anchor?"
            )
        given = "anchors, positives" + ", corpus=corpus" * self.corpus
        given += ', metric="euclidean"' * (self.metric == "euclidean")
        options = {"none": "", "margin": f", margin={MARGIN}", "skip": f", skip={SKIP}"}
        calls = {name: f"mine_negatives({given}{option})" for name, option in options.items()}
        if self.mined_false_negative_rate is None:
            remedy = calls["margin" if self.margin_drops > FEW else "skip"]
            mine = f"If few of them match, train on {calls['none']}."
            return f"read those pairs. {mine} If many do, use {remedy}, and read again."
        shares = self.mined_false_negative_rate, self.margin_false, self.filters["skip"].false
        for call, false in zip(calls.values(), shares):
            if false is not None and false < FEW:
                return f"train on {call}, of which about {false:.0%} are false."
        return (
            f"neither a margin nor a skip of {SKIP} leaves enough negatives with under {FEW:.0%} "
            "false. Try a longer skip, or mine with a large k and drop the anchor's classmates."
        )

    def picture(self) -> "Picture":
        from helpers.draw.distributions import scores

        title = "Each anchor's positive, and its hardest negative"
        return scores(title, self.positive_scores, self.hardest_scores)


def audit_pairs(
    anchors: ArrayLike,
    positives: ArrayLike,
    *,
    corpus: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    metric: str = "cosine",
    rng: Seed = 0,
) -> PairReport:
    """What `mine_negatives` would find for these pairs. `labels`, if any, has one a pair."""
    return PairReport(Pairs(anchors, positives, corpus, metric), labels, as_rng(rng))
