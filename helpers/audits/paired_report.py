"""`audit_pairs`: the measurements of pairs, in words and a figure."""

from typing import TYPE_CHECKING

import numpy as np

from helpers.audits.page import FEW_FALSE, USE_THE_LABELS, Page, Parts, Rows, format_number
from helpers.audits.paired import TRIAL_ANCHORS, MinedExample, PairAudit
from helpers.audits.trials import BATCH_SIZE, ENOUGH_PAIRS, Trial, rank_in_a_batch
from helpers.negatives import Miner
from helpers.numerics.arguments import Array, ArrayLike, Seed, as_rng
from helpers.numerics.distances import as_metric, score_of
from helpers.numerics.items import Pairs, read_items
from helpers.numerics.mined import Mined
from helpers.numerics.texts import Encode
from helpers.pairs import sample_pairs

if TYPE_CHECKING:
    from helpers.draw.picture import Picture

LONGEST_TEXT = 300  # A sample shows this many characters of a text.
FREQUENT_REPEATS = 0.05  # The report warns if more than this share of batches hold a repeat.
SMALLEST_USEFUL_RANK = 3  # A filter with a smaller median rank hardly changes what is mined.


def audit_pairs(
    anchors: ArrayLike,
    positives: ArrayLike,
    *,
    corpus: ArrayLike | None = None,
    encode: Encode | None = None,
    labels: ArrayLike | None = None,
    metric: str = "cosine",
    rng: Seed = 0,
) -> "PairReport":
    """Report what `mine_negatives` would find for these pairs. `labels` has one for each pair."""
    rng = as_rng(rng)
    items = read_items(anchors, positives, corpus, as_metric(metric), encode)
    return PairReport(Pairs(items), labels, rng)


class PairReport(PairAudit, Page):
    """A `PairAudit` that shows itself in Jupyter, and prints as text."""

    def mine(
        self, *, k: int = 1, skip: int = 0, cap: float | None = None, margin: float | None = None
    ) -> Array:
        """Return what `mine_negatives` does for these pairs, without encoding anything again."""
        miner = Miner(k=k, skip=skip, cap=cap, margin=margin, metric=self.metric)
        return Mined.of(miner.mine(self._pairs), self._pairs.items)

    def sample(
        self, *, skip: int = 0, cap: float | None = None, margin: float | None = None
    ) -> Parts:
        """Show a few pairs, each with the negative that this filter mines for it."""
        miner = Miner(skip=skip, cap=cap, margin=margin, metric=self.metric)
        examples = self._mine_examples(miner)
        if not examples:
            return Parts("With this filter, none of the pairs that we tried gets a negative.")
        return Parts(self._table_of_examples(examples))

    def classmates(self, n: int, *, rng: Seed = 0) -> Array:
        """Return `n` rows of (row of anchors, row of positives), from two pairs with one label."""
        if self._classes is None:
            raise ValueError("classmates needs labels: pass them to audit_pairs")
        return sample_pairs(self._classes, n, kind="positive", rng=rng)

    def findings(self) -> list[str | Rows]:
        return [
            self._about_the_input(),
            self._about_recall(),
            *self._warnings(),
            self._about_the_filters(),
            self._table_of_filters(),
            self._about_the_sample(),
            self._table_of_examples(self.mined_sample),
        ]

    @property
    def _source_of_negatives(self) -> str:
        return "corpus" if self._pairs.has_corpus else "positives"

    def _about_the_input(self) -> str:
        text = (
            f"You gave {self.pairs:,} pairs, with {len(self._pairs.anchors):,} different anchors. "
            f"Negatives come from the {self._source_of_negatives}: {self.candidates:,} different "
            "candidates."
        )
        if self._pairs.items.texts is None:
            text += f" Nearly equal rows that we counted as one: {self.unequal_copies:,}."
        return text

    def _about_recall(self) -> str:
        text = (
            f"When an anchor searches by {self.metric} score, its positive comes first "
            f"{self.recall_at_1:.1%} of the time. It is in the first ten {self.recall_at_10:.1%} "
            "of the time."
        )
        if self.anchors < len(self._pairs.anchors):
            text += f" We searched from {self.anchors:,} of the anchors."
        return text

    def _warnings(self) -> list[str]:
        warnings = []
        # `answers` has a row for each pair whose positive is among the candidates.
        missing_positives = self.pairs - len(self._pairs.answers)
        if missing_positives > 0:
            warnings.append(
                f"For {missing_positives:,} pairs, the positive is not in the corpus. If the "
                "corpus has it in another form, such as with an extra space, it can be mined as a "
                "negative."
            )

        blank_texts = self._count_blank_texts()
        if blank_texts > 0:
            warnings.append(f"Texts that are blank: {blank_texts:,}. Remove them before you train.")

        repeat_probability = self.repeat_chance[BATCH_SIZE]
        if repeat_probability > FREQUENT_REPEATS:
            warnings.append(
                f"Some anchors or positives repeat. In {repeat_probability:.0%} of batches of "
                f"{BATCH_SIZE}, one comes twice, and makes a false negative. Keep repeats in "
                'separate batches: in sentence-transformers, use batch_sampler="no_duplicates".'
            )
        return warnings

    def _count_blank_texts(self) -> int:
        if self._pairs.items.texts is None:
            return 0
        count = 0
        for texts in self._pairs.items.texts:  # The anchors, the positives and any corpus.
            count += sum(text.strip() == "" for text in texts)
        return count

    def _about_the_filters(self) -> str:
        anchors = "every anchor"
        if self.anchors > TRIAL_ANCHORS:
            anchors = f"{TRIAL_ANCHORS} of the anchors"
        return (
            f"We mined for {anchors}, with each filter below. skip=3 leaves out the 3 hardest "
            "negatives, and margin=0.05 keeps only scores 5% below the positive's. Rank 1 is the "
            f"hardest. Without mining, the hardest in a batch of {BATCH_SIZE} has about rank "
            f"{rank_in_a_batch(self.candidates):,}. A useful filter gives a smaller rank than "
            f"that, and a negative for at least {ENOUGH_PAIRS:.0%} of the pairs."
        )

    def _table_of_filters(self) -> Rows:
        header = ["filter", "pairs with a negative", "median rank", "false negatives", "verdict"]
        table = [header]
        for trial in self.trials:
            option = trial.option or "none"
            rank = "" if trial.rank is None else f"{trial.rank:,.0f}"
            false_share = "" if trial.false is None else f"{trial.false:.0%}"
            verdict = trial.fault or "worth trying"
            table.append([option, f"{trial.share:.0%}", rank, false_share, verdict])

        if self._classes is None:
            empty_column = header.index("false negatives")
            for row in table:
                del row[empty_column]
        return table

    def _about_the_sample(self) -> str:
        text = (
            "Here is what the miner takes with no filter. If a negative is really a right answer "
            "for its anchor, it is false."
        )
        if self._pairs.items.texts is None:
            text += " Look these rows up in your data, or pass texts and encode= to see them here."
        return text

    def _table_of_examples(self, examples: list[MinedExample]) -> Rows:
        """Show the examples as texts if we have them, or else as row numbers."""
        pair_rows = np.array([example.pair_row for example in examples], int)
        positive_scores = score_of(self._pairs.squares_within(pair_rows), self.metric)
        texts = self._pairs.items.texts
        if texts is None:
            return _table_of_row_numbers(examples, positive_scores, self._source_of_negatives)
        return _table_of_texts(examples, positive_scores, texts)

    def next_step(self) -> str:
        if self.passed_twice:
            return "each positive is its own anchor. Did you pass one list twice?"
        if self.shuffled:
            return (
                "positives score hardly higher than random rows. Does each line up with its anchor?"
            )
        usable = [trial for trial in self.trials if not trial.fault]
        usable.sort(key=_median_rank)
        if self._classes is None:
            return _advice_without_labels(usable)
        return _advice_with_labels(usable)

    def picture(self) -> "Picture":
        from helpers.draw.distributions import scores

        title = "Each anchor's positive, and its hardest negative"
        return scores(title, self.positive_scores, self.hardest_scores)


def _table_of_row_numbers(
    examples: list[MinedExample], positive_scores: Array, source_of_negatives: str
) -> Rows:
    """Return a table with one line for each example."""
    negative_heading = f"negative's row in {source_of_negatives}"
    table = [["pair", "positive's score", negative_heading, "negative's score"]]
    for example, positive_score in zip(examples, positive_scores):
        table.append(
            [
                str(example.pair_row),
                format_number(positive_score),
                str(example.negative_row),
                format_number(example.negative_score),
            ]
        )
    return table


def _table_of_texts(
    examples: list[MinedExample], positive_scores: Array, texts: list[list[str]]
) -> Rows:
    """Return a table with three lines for each example: its anchor, positive and negative."""
    anchor_texts, positive_texts = texts[:2]
    candidate_texts = texts[-1]  # This is the corpus, or else the positives.
    table = [["", "row", "score", "text"]]
    for example, positive_score in zip(examples, positive_scores):
        pair_row, negative_row, negative_score = example
        anchor = _shortened(anchor_texts[pair_row])
        positive = _shortened(positive_texts[pair_row])
        negative = _shortened(candidate_texts[negative_row])
        table.append(["anchor", str(pair_row), "", anchor])
        table.append(["positive", str(pair_row), format_number(positive_score), positive])
        table.append(["negative", str(negative_row), format_number(negative_score), negative])
    return table


def _shortened(text: str) -> str:
    """Return the text on one line, cut off after `LONGEST_TEXT` characters."""
    one_line = " ".join(text.split())
    if len(one_line) <= LONGEST_TEXT:
        return one_line
    return f"{one_line[:LONGEST_TEXT]}…"


def _median_rank(trial: Trial) -> float:
    """Return the rank of a usable trial. It has mined something, so it has one."""
    assert trial.rank is not None
    return trial.rank


def _advice_without_labels(usable: list[Trial]) -> str:
    """Advise the reader to judge a sample. `usable` has the trials with no fault, hardest first."""
    if not usable:
        return "do not mine. Here it finds no harder negatives than a batch already holds."
    opening = "read the sample above. If few of its negatives are false, add .mine() to this call."
    filters = [trial for trial in usable if _median_rank(trial) >= SMALLEST_USEFUL_RANK]
    if not filters:
        return f"{opening} If many are, do not mine: no filter leaves enough hard negatives."
    return (
        f"{opening} If many are, add .sample({filters[0].option}) instead, and read again. Use "
        "a filter that is worth trying: the one of smallest rank whose sample is mostly true."
    )


def _advice_with_labels(usable: list[Trial]) -> str:
    """Advise using the labels. `usable` has the trials with no fault, hardest first."""
    if not usable:
        return (
            f"{USE_THE_LABELS} Do not mine pairs like these without labels either: no filter "
            f"leaves enough hard negatives with under {FEW_FALSE:.0%} false."
        )
    hardest = usable[0]
    return (
        f"{USE_THE_LABELS} If you must mine, add .mine({hardest.option}). About "
        f"{hardest.false:.0%} of what it returns is false."
    )
