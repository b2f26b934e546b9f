import math
import random
from itertools import combinations

import numpy as np
import pandas
import pytest
from answers import Tensor
from lessons import code_cells, read, run_cell, solutions

from helpers import check, unit
from helpers.exercises.checker import EXERCISES

S = solutions()


def walk(edges, starts, steps, rng, both_ways=True):
    chooser, edges = random.Random(int(rng.integers(10**6))), edges.tolist()
    for node in starts.tolist():
        for _ in range(steps):
            options = [b for a, b in edges if a == node]
            node = chooser.choice(options + [a for a, b in edges if b == node and both_ways])
        yield node


def by_path(edges, starts, steps, rng):
    links = [*edges.tolist(), *edges[:, ::-1].tolist()]
    ends = {start: [start] for start in set(starts)}
    for _ in range(steps):
        ends = {s: [b for e in each for a, b in links if a == e] for s, each in ends.items()}
    return [ends[start][rng.integers(len(ends[start]))] for start in starts]


def needed(scores, temperature, share, order=lambda w: sorted(w, reverse=True)):
    weights = order([math.exp(score / temperature) for score in scores])
    return next(n for n in range(99) if sum(weights[:n]) >= share * sum(weights))


def suspects(scores, k, cap):
    scores = hidden(scores)
    return [[int(s > cap and s in sorted(row)[-k:]) for s in row] for row in scores]


def mine(limit):
    return lambda p, scores, m, k: [i for i in np.argsort(scores)[::-1] if scores[i] < limit(p, m)][
        :k
    ]


def simclr(first, second, t, own=0.0):
    views, losses = [*first, *second], []
    for i, view in enumerate(views):
        weights = [math.exp(view @ other / t) for other in views]
        weights[i] = weights[i] if own is None else own
        losses.append(-math.log(weights[i - len(first)] / sum(weights)))
    return sum(losses) / len(losses)


def copies(batches, size, ahead=0, count=lambda batch, queue: np.sum(batch[:, None] == queue)):
    ends = (np.arange(len(batches)) + ahead) * batches.shape[1]
    return [count(b, batches.ravel()[max(0, e - size) : e]) for b, e in zip(batches, ends)]


def running(scores, temperature):
    return np.cumsum(np.exp(np.sort(scores)[::-1] / temperature))


def ranks(scores):
    return scores.argsort().argsort()


def hidden(scores):
    return np.where(np.eye(len(scores)), -np.inf, scores)


# For each exercise: another right answer, then typical wrong ones with their messages.
ANSWERS = {
    "1.1": (
        lambda a, c: int(np.linalg.norm(unit(c) - unit([a]), axis=1).argmin()),
        (lambda a, c: (c @ a).argmax(), "dot product"),
        (lambda a, c: np.linalg.norm(c - a, axis=1).argmin(), "ranking by distance"),
        (lambda a, c: np.abs(unit(c) @ a).argmax(), "dropping the sign"),
        (lambda a, c: (c @ a / np.linalg.norm(c, 1, axis=1)).argmax(), "another kind of length"),
    ),
    "1.1b": (
        lambda p, n, t: math.log(1 + sum(math.exp((s - p) / t) for s in n)),
        (lambda p, n, t: -np.log(np.exp(p / t) / np.exp(n / t).sum()), "positive out of the sum"),
        (lambda p, n, t: np.log2(1 + np.exp((n - p) / t).sum()), "natural log"),
        (lambda p, n, t: 1 / (1 + np.exp((n - p) / t).sum()), "returning the probability"),
    ),
    "1.2": (
        lambda y: [list(y).count(label) - 1 for label in y],
        (lambda y: (y[:, None] == y).sum(axis=1), "its own partner"),
        (lambda y: np.bincount(y) - 1, "one count a class"),
    ),
    "1.3": (
        lambda d, w: {
            (i, j) for i, j in combinations(range(len(d)), 2) if j - i <= w and d[i] == d[j]
        },
        (lambda d, w: [p for p in combinations(range(len(d)), 2) if p[1] - p[0] <= w], "across"),
        (lambda d, w: S["window_pairs"](d, w - 1), "one short"),
        (lambda d, w: S["window_pairs"](d, w + 1), "one too far"),
    ),
    "1.4": (
        walk,
        (lambda *a: walk(*a, both_ways=False), "one way only"),
        (lambda e, s, n, rng: walk(e, s, 1, rng), "wrong number of steps"),
        (by_path, "every whole path"),
    ),
    "2.1": (
        lambda y, ys, d, t: np.bincount(np.where(ys == y, 0, 1 + (d >= t)), minlength=3),
        (lambda y, ys, d, t: (sum(ys == y), sum(d < t), sum(d >= t)), "close classmates as hard"),
        (
            lambda y, ys, d, t: np.bincount(np.where(d < t, ys != y, 2), minlength=3),
            "A far classmate is false",
        ),
    ),
    "2.2": (
        needed,
        (lambda *a: needed(*a, order=list), "in the order given"),
        (lambda s, t, share: needed(s, 1, share), "leaving out the temperature"),
        (lambda s, t, x: np.sum(running(s, t) < x) + 1, "not dividing"),
        (lambda s, t, x: np.argmax(running(s, t) >= x) + 1, "not dividing"),
        (lambda s, t, x: np.sum(running(s - s.max(), t) < x) + 1, "not dividing"),
    ),
    "2.3": (
        suspects,
        (lambda s, k, cap: (s > cap) & (s >= np.sort(s)[:, [-k]]), "positive take one"),
        (lambda s, k, cap: suspects(s, k, -5), "top k alone"),
        (lambda s, k, cap: suspects(s, k, cap - 1e-9), "equals the cap"),
        (lambda s, k, cap: (ranks(-s) <= k) & (s > cap) & ~np.eye(len(s), dtype=bool), "k + 1"),
        (lambda s, k, cap: (ranks(hidden(s)) < k) & (hidden(s) > cap), "lowest k"),
        (lambda s, k, cap: (ranks(-hidden(-s)) < k) & (hidden(s) > cap), "lowest k"),
    ),
    "2.4": (
        mine(lambda p, m: min(p * (1 - m), p * (1 + m))),
        (mine(lambda p, m: p * (1 - m)), "below 0"),
        (mine(lambda p, m: p - m), "fixed amount"),
        (mine(lambda p, m: min(p, p * (1 - m))), "below 0"),
        (mine(lambda p, m: p - m * abs(p) + 1e-9), "equals the limit"),
        (lambda p, s, m, k: np.argsort(-s[s < p - m * abs(p)])[:k], "numbering the survivors"),
    ),
    "3.1": (
        lambda a, p: [[x @ y / math.hypot(*x) / math.hypot(*y) for y in p] for x in a],
        (lambda a, p: a @ p.T, "dot products"),
        (lambda a, p: -(np.linalg.norm(a[:, None] - p, axis=2) ** 2), "squared distance"),
        (lambda a, p: unit(p) @ unit(a).T, "transposing"),
        (lambda a, p: unit(a) @ unit(p), "`.T`"),
        (lambda a, p: (a / np.sqrt((a**2).sum(1))) @ (p / np.sqrt((p**2).sum(1))).T, "keepdims"),
    ),
    "3.2": (
        lambda budget, each: next(b for b in range(10**5) if (2 * b + 2) ** 2 * each > budget),
        (lambda budget, each: math.isqrt(budget // each), "2B x 2B"),
        (lambda budget, each: budget // each // 2, "B squared"),
        (lambda budget, each: int(budget**0.5 / 2), "bytes_per_score`"),
        (
            lambda b, each: next(n for n in range(10**5) if (2 * n + 2) * (2 * n + 1) * each > b),
            "unused cells",
        ),
    ),
    "3.3": (
        simclr,
        (lambda *a: simclr(*a, own=1), "zeroing the self-score"),
        (lambda *a: simclr(*a, own=None), "with itself"),
        (lambda *a: -simclr(*a), "the sign"),
        (lambda *a: simclr(*a) - (np.eye(2) * np.inf).sum(), "eye * inf"),
        (lambda *a: S["simclr_loss"](*a) + np.inf, "minus infinity, not plus"),
    ),
    "3.4": (
        copies,
        (lambda batches, size: copies(batches, 99), "keeping too many"),
        (lambda *a: copies(*a, ahead=1), "before counting"),
        (lambda *a: copies(*a, count=lambda b, queue: np.isin(queue, b).sum()), "isin"),
        (lambda *a: copies(*a, count=lambda b, queue: np.isin(b, queue).sum()), "isin"),
    ),
}


@pytest.mark.parametrize("exercise", EXERCISES)
def test_stub_solution_other_answers_and_mistakes(exercise):
    name, (other, *mistakes) = EXERCISES[exercise].name, ANSWERS[exercise]
    cells = code_cells(read(int(exercise[0])))
    (place,) = [n for n, cell in enumerate(cells) if cell.source == f'check("{exercise}", {name})']
    names = {"check": check}
    verdicts = [run_cell(cell.source, names)[1] for cell in cells[place - 1 : place + 1]]
    assert verdicts[1].status == "not attempted" and not verdicts[1]
    later = [cell.source for cell in cells[place + 1 :] if name in cell.source]
    guards = (f'if check("{exercise}", {name}):', f'yours_or_ours("{exercise}", {name})')
    assert all(any(guard in source for guard in guards) for source in later)

    assert check(exercise, S[name]) and check(exercise, other)
    constant = S[name](*next(EXERCISES[exercise].cases(np.random.default_rng(0))))
    assert "you gave" in check(exercise, lambda *_: constant).message
    for answer, message in mistakes:
        verdict = check(exercise, answer)
        assert not verdict and message in " ".join(verdict.message.split())
        assert all(
            part in verdict.message for part in ("Likely mistake", EXERCISES[exercise].arguments[0])
        )


@pytest.mark.parametrize("exercise", EXERCISES)
@pytest.mark.parametrize("junk", [None, "2", np.nan, [], [[1], [2, 3]], {"a": 1}, 0, len, 1j])
def test_junk_is_a_wrong_answer_and_no_crash(exercise, junk):
    assert check(exercise, lambda *_: junk).status == "not yet"


def test_an_exception_is_shown_with_the_students_line():
    def broken(labels):
        return np.reshape(labels, (7, 7))

    message = check("1.2", broken).message
    assert "ValueError" in message and "return np.reshape(labels, (7, 7))" in message
    assert "def" in check("1.2", lambda: 0).message
    with pytest.raises(TypeError, match="function itself"):
        check("1.2", [0, 1])


@pytest.mark.parametrize("exercise", sorted(ANSWERS.keys() - {"1.4"}))
def test_right_answers_pass_on_any_cases_and_remembered_ones_do_not(exercise):
    solution, memory = S[EXERCISES[exercise].name], {}
    assert check(exercise, lambda *case: memory.setdefault(repr(case), solution(*case)))
    assert not check(exercise, lambda *case: memory[repr(case)], rng=1)
    for seed in range(1, 6):
        assert check(exercise, solution, rng=seed)
        assert exercise == "3.2" or check(exercise, ANSWERS[exercise][0], rng=seed)


def test_a_variable_of_the_notebook_in_place_of_an_argument_is_pointed_out():
    def copied(positive, negatives, temperature):
        return S["info_nce_loss"](positive, negatives, 0.3)

    assert "never uses `temperature`" in check("1.1b", copied).message


def test_an_answer_may_write_over_its_argument_if_the_statement_does_not_forbid_it():
    def in_place(scores, k, cap):
        np.fill_diagonal(scores, -np.inf)
        return S["flag_suspects"](scores, k, cap)

    assert check("2.3", in_place)


def test_walks_must_use_the_generator_that_is_passed_in():
    def with_its_own(seed):
        return lambda *case: S["walk_ends"](*case[:3], np.random.default_rng(seed))

    assert "Two calls gave the same" in check("1.4", with_its_own(0)).message
    assert "do not all come from" in check("1.4", with_its_own(None)).message


def test_one_path_for_all_walks_is_named():
    def first_neighbour(edges, starts, steps, rng):
        return [S["walk_ends"](edges, s[None], steps, np.random.default_rng(0))[0] for s in starts]

    assert "taking the same path" in check("1.4", first_neighbour).message


def test_a_mistake_is_named_only_if_it_explains_every_case():
    def odd(anchor, candidates):  # a dot product on the first case only
        return (candidates @ anchor).argmax() if len(anchor) == 2 else 0

    assert "Likely mistake" not in check("1.1", odd).message


@pytest.mark.parametrize("exercise", sorted(EXERCISES.keys() - {"1.4"}))  # 1.4's give probabilities
def test_no_known_mistake_is_taken_for_another(exercise):
    for message, imitations in EXERCISES[exercise].mistakes.items():
        for imitation in imitations:
            assert message in " ".join(check(exercise, imitation).message.split())


@pytest.mark.parametrize("exercise", ["1.2", "2.5"])
def test_code_beside_a_leftover_raise_is_pointed_out(exercise):
    def above(labels):
        """A docstring."""
        print(labels)
        raise NotImplementedError

    def below(labels):
        raise NotImplementedError
        return labels

    def stub(labels):
        """A docstring."""
        raise NotImplementedError

    for begun in (above, below):
        assert "Delete the line `raise NotImplementedError`" in check(exercise, begun).message
    assert check(exercise, stub).status == "not attempted"


@pytest.mark.parametrize("exercise", EXERCISES)
@pytest.mark.parametrize("form", ["tensor", "pandas"])
def test_a_right_answer_is_right_in_any_container(exercise, form):
    def answer(*case):
        value = np.array(S[EXERCISES[exercise].name](*case))
        if form == "tensor":
            return Tensor(value)
        return (
            pandas.DataFrame(value)
            if value.ndim == 2
            else pandas.Series(value)
            if value.ndim
            else value
        )

    assert check(exercise, answer)


@pytest.mark.parametrize("guard", [1e-12, 1e-8])
def test_a_guard_against_dividing_by_zero_is_no_mistake(guard):
    def guarded(scores, t, share):
        totals = running(scores, t)
        return np.sum(totals / (totals[-1] + guard) < share) + 1

    assert all(check("2.2", guarded, rng=seed) for seed in range(20))


def test_wrong_answers_that_are_often_right_never_pass():
    for seed in range(20):
        assert not check("1.1", lambda a, c: (c @ a / abs(c).sum(axis=1)).argmax(), rng=seed)
    assert not any(check("1.4", by_path, rng=seed) for seed in range(3))


def test_warnings_and_prints_do_not_spill_out(capsys):
    def noisy(labels):
        print("labels are", labels, np.log(0))
        return S["possible_positives"](labels)

    assert check("1.2", noisy) and capsys.readouterr() == ("", "")
    assert "labels are [0 1 1 2] -inf" in check("1.2", lambda y: noisy(y) + 1).message


def test_under_nbgrader_a_failure_raises_and_marking_draws_new_cases(monkeypatch):
    memory, solution = {}, S["possible_positives"]
    assert check("1.2", lambda y: memory.setdefault(repr(y), solution(y)))
    monkeypatch.setenv("NBGRADER_EXECUTION", "validate")
    assert check("1.2", lambda y: memory[repr(y)])
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    with pytest.raises(AssertionError, match="not yet"):
        check("1.2", lambda y: memory[repr(y)])
