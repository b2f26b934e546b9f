"""Train a student's rule for a lab, and say what was seen and what to try."""

from typing import Any

import numpy as np
from numpy.random import Generator

from helpers.exercises import batch_lab, negatives_lab, video_lab
from helpers.exercises.exercise import Answer, Verdict
from helpers.exercises.lab import Challenge, Condition, Lab, Trial, beside_limit
from helpers.exercises.messages import show, unfinished
from helpers.exercises.watching import Fault, Watched
from helpers.numerics.arguments import Array
from helpers.training.results import Result
from helpers.training.scores import SCORES
from helpers.training.trainer import NoNegatives

LABS = {"1.5": video_lab.LAB, "2.5": negatives_lab.LAB, "3.5": batch_lab.LAB}
# A pass is a surprise if its share of wrong positives is this many points above the lazy rule's.
SURPRISING_EXCESS = 5


class Example(tuple[Any, ...]):
    """Small arguments for a lab's rule. It shows each one by name."""

    names: list[str]

    def __repr__(self) -> str:
        shown = dict(zip(self.names, self))
        if "batch" in shown:
            batch = shown["batch"]
            shown = {"scores": batch.scores, "others": batch.others, "step": batch.step}
        return "\n".join(show(name, value) for name, value in shown.items())


def lab_example(lab: str) -> Example:
    """A small input to try a lab's rule on, as in `choose_pairs(*lab_example("1.5"))`."""
    if str(lab) not in LABS:
        raise ValueError(f"there is no lab {lab!r}; choose from {', '.join(LABS)}")
    arguments = LABS[str(lab)].example(np.random.default_rng(0))
    example = Example(arguments.values())
    example.names = list(arguments)
    return example


class WatchedRule(Watched):
    """A student's rule, with a record of what it was given and of all that it returned."""

    def __init__(self, lab: Lab, rule: Answer) -> None:
        super().__init__(rule)
        self.lab = lab
        self.answers: list[Array] = []
        self.first_input = np.empty(0)
        self.last_input = np.empty(0)
        self.used_rng = False

    def __call__(self, *arguments: Any) -> Array:
        self.last_input = self.lab.input_to_review(*arguments)
        if not self.answers:
            self.first_input = self.last_input

        if self.used_rng:
            returned = super().__call__(*arguments)
        else:
            states_before = _generator_states(arguments)
            returned = super().__call__(*arguments)
            self.used_rng = _generator_states(arguments) != states_before

        answer = _with_wanted_shape(returned, self.lab)
        self.answers.append(answer)
        return answer


def _generator_states(arguments: tuple[Any, ...]) -> list[Any]:
    """A record that changes when a generator among the arguments is sampled or spawned from."""
    sources = [value.bit_generator for value in arguments if isinstance(value, Generator)]
    return [(source.state, repr(source.seed_seq)) for source in sources]


def _with_wanted_shape(returned: Any, lab: Lab) -> Array:
    """What a rule returned, as an array. It raises a Fault if the shape is not the lab's."""
    wanted = f"training wants {lab.returns}: shape {lab.shape}."
    try:
        answer = np.array(returned)
    except ValueError:
        raise Fault(f"You gave parts of unequal lengths, but {wanted}") from None
    if answer.shape == lab.shape:
        return answer
    if answer.shape == lab.shape[::-1]:
        raise Fault(f"You gave shape {answer.shape}, but {wanted} Add `.T`.")
    raise Fault(f"You gave shape {answer.shape}, but {wanted}")


def run_lab(lab: Lab, answer: Answer) -> Verdict:
    """Train with the student's rule, and judge it."""
    if _is_stub(answer):  # This spares an unsolved lab the time that it takes to make its data.
        return unfinished(answer)
    rule = WatchedRule(lab, answer)

    def train_and_judge() -> Verdict:
        try:
            return _train_and_judge(lab, rule)
        except NoNegatives:
            raise Fault(negatives_lab.NONE_KEPT) from None

    return rule.verdict_of(train_and_judge)


def _is_stub(answer: Answer) -> bool:
    code = getattr(answer, "__code__", None)
    return code is not None and code.co_names == ("NotImplementedError",)


def _train_and_judge(lab: Lab, rule: WatchedRule) -> Verdict:
    from helpers.draw import scoreboard  # imported late, because it loads Matplotlib

    experiment, options_for = lab.prepare()
    yours = experiment.run("yours", **options_for(rule))
    lazy = experiment.run(lab.lazy_name, **options_for(lab.lazy))
    results = [yours, lazy]

    score = yours.measures[lab.measure].mean
    trial = Trial(
        result=yours,
        score=score,
        answers=np.array(rule.answers),
        first_input=rule.first_input,
        last_input=rule.last_input,
        used_rng=rule.used_rng,
    )
    review = lab.review(trial)
    conditions = [_score_condition(lab, score), *review.conditions]
    passed = all(condition.met for condition in conditions)
    advice = list(review.advice)

    excess_wrong = yours.wrong_share.mean - lazy.wrong_share.mean
    if passed and lab.surprise and excess_wrong > SURPRISING_EXCESS:
        control = experiment.run(lab.surprise.name, **options_for(lab.surprise.control))
        results.append(control)
        if score > control.measures[lab.measure].mean:
            advice.append(lab.surprise.explanation)
    if passed and lab.challenge:
        advice.append(_remark_on_challenge(lab.challenge, score))

    details = [_summary(result, lab.measure) for result in results]
    details += [str(condition) for condition in conditions]
    rows = [experiment.raw, *reversed(results)]
    return Verdict(
        status="correct" if passed else "not yet",
        advice="\n".join(advice),
        details="\n".join(details),
        picture=scoreboard("Your rule", rows, lab.measure, target=lab.target),
    )


def _score_condition(lab: Lab, score: float) -> Condition:
    wanted = f"{SCORES[lab.measure].name} above {lab.target:g}"
    return Condition(wanted, met=score > lab.target, seen=beside_limit(score, lab.target))


def _remark_on_challenge(challenge: Challenge, score: float) -> str:
    if score >= challenge.score:
        return f"You reached the challenge of {challenge.score:g}."
    return f"For the challenge of {challenge.score:g}: {challenge.hint}"


def _summary(result: Result, measure: str) -> str:
    return (
        f"{result.label()}: {SCORES[measure].name} {result.measures[measure]}; wrong positives "
        f"{result.wrong_share.mean:.0f}%, false negatives {result.false_share.mean:.0f}%"
    )
