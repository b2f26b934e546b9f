"""Each lesson's own code, on seeds that the lesson does not use: do its findings hold?

tests/full/test_longer.py runs these again with `times` = 4, which multiplies every run's steps.
"""

import numpy as np
import pytest
from answers import all_distances, finite_differences, loop_loss
from lessons import Lesson, drawn_pairs

from helpers import error_rates, move_points, sample_pairs

FRESH = range(100, 105)


def few(*results):
    return [result.few_label.mean for result in results]


def recall(*results):
    return [result.recall.mean for result in results]


def rising(*values, by=0):
    return bool((np.diff(values) > by).all())


class Shared:
    times = 1

    @pytest.fixture(scope="class")
    @classmethod
    def lesson(cls):
        return Lesson(cls.number, FRESH, times=cls.times)


class TestLesson1(Shared):
    number = 1

    def test_the_written_moves_are_minus_the_gradient_of_the_written_loss(self, lesson):
        ends = np.random.default_rng(0).normal(size=(2, 5, 2))
        slopes = finite_differences(lambda at: 5 * lesson.downhill(*at)[2], ends)
        np.testing.assert_allclose(lesson.downhill(*ends)[:2], -slopes, atol=1e-7)

    def test_the_written_step_is_the_helpers(self, lesson):
        pairs = sample_pairs(lesson.labels, 64, kind="positive", rng=0).T
        moved = move_points(lesson.points, lambda size, rng: pairs, steps=1)[1]
        np.testing.assert_allclose(lesson.step(lesson.points, lesson.labels, 0), moved)

    def test_wrong_positives_fuse_clusters(self, lesson):
        for seed in FRESH:
            good, wrong = (lesson.path(groups, seed)[-1] for groups in lesson.beliefs.values())
            assert lesson.gap(wrong) < 0.6 and lesson.gap(good) > 3
            assert good[200:].std(axis=0).max() < lesson.points[200:].std(axis=0).min() / 2

    def trained(self, lesson, view, inputs, new):
        runs = [lesson.train_encoder(inputs, view, seed) for seed in FRESH]
        scores = [lesson.accuracy(new @ W) for W, _ in runs]
        return np.mean(scores), np.mean([losses[-50:] for _, losses in runs])

    def test_copies_have_the_lowest_loss_and_learn_nothing(self, lesson):
        good, copied, flat = (
            self.trained(lesson, view, lesson.inputs, lesson.new_inputs)
            for view in (lesson.new_noise, lesson.exact_copy, lesson.new_noise_and_y)
        )
        assert copied[0] < 27 and rising(copied[0], flat[0], good[0], by=20) and good[0] > 88
        assert rising(copied[1], good[1], flat[1], by=0.3)

    @pytest.mark.parametrize("strength", [1, 2, 2.6], ids="sd {}".format)
    def test_any_glare_that_the_check_passes_teaches_the_encoder(self, lesson, strength):
        def view(inputs, rng):
            return inputs + rng.normal(0, strength, (len(inputs), 1))

        names = lesson.solved("1.2b")
        data = names["glaring"], names["new_glaring"]
        other = self.trained(lesson, lesson.new_noise, *data)[0]
        assert self.trained(lesson, view, *data)[0] > max(other + 10, 80)

    def test_augmented_views_beat_the_raw_input_and_copies_lose_to_no_training(self, lesson):
        task = lesson.images
        assert rising(*few(lesson.copies, task.untrained, task.raw, lesson.augmented), by=3)
        assert lesson.augmented.neighbours.mean < task.raw.neighbours.mean
        colder = [
            task.run("", views=v, temperature=0.15) for v in (lesson.digits.inputs, lesson.views)
        ]
        assert rising(*few(colder[0], task.untrained, task.raw, colder[1]), by=2)

    def test_patterned_errors_do_more_harm_than_random_ones(self, lesson):
        raw, clean, scattered, twin = few(*lesson.spoiled)
        assert rising(twin + 10, scattered, clean, by=2) and scattered < raw + 1.5

    def test_the_next_sentences_lead_fades_and_another_topics_does_not(self, lesson):
        raw, itself, following, topical = few(
            lesson.text.raw, lesson.itself, lesson.following, lesson.topical
        )
        assert itself > raw + 25 and topical > following + 2
        assert (following - itself > 3) == (self.times == 1)
        rules = lesson.next_sentence, lesson.oracle_other_topic
        assert error_rates(lesson.sentences, *rules).false_negatives == 0

    def test_the_pictured_examples_are_what_they_are_called(self, lesson):
        def agrees(role, same_class):
            return same_class == (role in ("positive", "false negative"))

        video = lesson.video
        for axes in filter(lambda a: a.get_title(), lesson.picture("One clip").figure.axes):
            digit = video.labels[
                (video.pixels == axes.images[0].get_array().ravel()).all(1).argmax()
            ]
            if axes.get_title() == "anchor":
                anchor = digit
            else:
                assert agrees(axes.get_title().replace("\n", " "), digit == anchor)

        for role, (a, b) in lesson.marked.items():
            assert agrees(role, lesson.club.labels[a] == lesson.club.labels[b])
            assert lesson.club.hops[a, b] in ([1] if "positive" in role else [3, 4, 5])

    def test_the_drawn_pairs_are_the_sampled_ones(self, lesson):
        picture = lesson.picture("A few of")
        for label, pairs in [("positive", lesson.positives), ("negative", lesson.negatives)]:
            assert np.array_equal(drawn_pairs(picture, f"{label} pair"), lesson.points[pairs[:12]])


class TestLesson2(Shared):
    number = 2

    def test_the_signature_figure_draws_the_grey_pairs_and_the_five_hardest(self, lesson):
        picture = lesson.picture("The grey pairs")
        grey, hardest = (
            np.linalg.norm(np.diff(drawn_pairs(picture, label), axis=1), axis=2).ravel()
            for label in ("grey pair", "hardest true negative")
        )
        assert len(grey) == 32 and grey.max() < 1.448
        assert hardest.round(3).tolist() == [0.088, 0.479, 0.545, 0.628, 0.631]

    def test_the_discs_are_shares_of_the_gradient(self, lesson):
        scores = -(all_distances(lesson.points)[lesson.anchor] ** 2)
        negative = np.arange(250) != lesson.anchor
        slopes = finite_differences(lambda s: np.log(1 + np.exp(s[negative]).sum()), scores)
        areas = lesson.picture("One anchor's push").figure.axes[1].collections[-1].get_sizes()
        np.testing.assert_allclose(areas / areas.sum(), slopes / slopes.sum(), atol=1e-7)

    def test_what_negatives_do_to_the_points(self, lesson):
        ends = [lesson.path(rule, FRESH[0])[-1] for rule in lesson.rules.values()]
        every, control, oracle = map(lesson.width, ends)
        assert control == pytest.approx(every, rel=0.05)
        assert rising(oracle, lesson.width(lesson.points), every, by=0.1)

    def test_the_side_that_faces_the_other_clusters_is_pushed_hardest(self, lesson):
        offsets = lesson.points - 1.5  # from the middle of the five clusters
        moves = lesson.path(lesson.oracle_drop_false, FRESH[0])[20] - lesson.points
        far = np.linalg.norm(offsets, axis=1)
        outward = np.vecdot(moves, offsets) / far
        for own in lesson.labels == np.arange(4)[:, None]:
            facing = far[own] < np.median(far[own])
            assert outward[own][facing].mean() > max(1.5 * outward[own][~facing].mean(), 0)
        assert np.mean(outward[200:] < 0) > 0.7  # the middle one is pressed from all sides

    def test_the_miner_against_brute_force(self, lesson):
        entries, queries = map(lesson.plain.encoder, (lesson.corpus[:1000], lesson.queries))
        for i in range(0, 1000, 37):
            ranked = sorted(set(range(1000)) - {i}, key=lambda j, i=i: -queries[i] @ entries[j])
            assert lesson.clean[i].tolist() == ranked[:5]
        places = np.array([100, 10, 1])
        mined, own = lesson.clean[..., None] // places, np.arange(1000)[:, None, None] // places
        assert np.mean(((mined - own) % 10 != 0).sum(axis=2) == 1) > 0.7

    def test_mining_helps_until_the_random_control_catches_up(self, lesson):
        plain, control, helped = recall(lesson.plain, lesson.control, lesson.helped)
        assert rising(plain, control, by=1) and helped > control - 1
        assert (helped > control + 3) == (self.times == 1)
        assert max(recall(*lesson.retuned)) < helped + (-3 if self.times == 1 else 1)

    def test_unlabelled_matches_take_the_gain_and_a_skip_or_a_margin_wins_it_back(self, lesson):
        control, helped, many, skipped = recall(
            lesson.control, lesson.helped, lesson.many, lesson.skipped
        )
        (margin,) = recall(lesson.solved("2.4")["yours"])
        assert margin == lesson.by_margin.recall.mean  # the student's miner is the helper's
        assert many < control and many < lesson.some.recall.mean
        assert margin - many > (helped - many) / 2 and margin > skipped - 2
        assert skipped - many > (helped - many) / (2 if self.times == 1 else 5)

    def test_the_false_ones_are_why_copies_hurt(self, lesson):
        queries = iter(range(1000))

        def oracle(positive, scores):
            scores[next(queries) :: 1000] = -np.inf
            return lesson.hardest_five(positive, scores)

        assert rising(*recall(lesson.many, lesson.try_mining("", 15, oracle)), by=1.5)

    def test_on_own_pairs_mining_is_ahead_only_with_a_small_batch(self, lesson):
        assert abs(np.subtract(*recall(lesson.with_mining, lesson.without))) < 1
        rules = [None, lesson.data.extra_rule(lesson.mined)]
        assert rising(*recall(*lesson.own.sweep("", extra=rules, batch=16, steps=800)), by=1)

    def test_on_ten_classes(self, lesson):
        easy, drawn, hard, skipped, oracle = lesson.tried
        assert rising(*few(easy, lesson.images.untrained, hard, drawn, skipped, oracle), by=1.5)
        assert easy.loss.mean < drawn.loss.mean / 10 and hard.false_share.mean > 45
        colder = lesson.images.sweep(
            "", negative_rule=[lesson.hardest, lesson.at_random], temperature=0.15
        )
        assert rising(*few(*colder), by=1)

    def test_nothing_on_the_main_path_comes_near_a_collapse(self, lesson):
        results = [lesson.plain, lesson.helped, lesson.many, lesson.skipped, *lesson.tried]
        assert min(result.between.values.min() for result in results) > 0.7

    def test_semi_hard_mining_avoids_the_collapse_and_a_warm_up_only_in_a_long_run(self, lesson):
        hardest, warmed, semi = lesson.singles
        assert hardest.collapsed and not semi.warning
        assert bool(warmed.warning) == (self.times == 1)
        assert min(few(*lesson.singles)) > 50


class TestLesson3(Shared):
    number = 3

    def test_the_drawn_matrices(self, lesson):
        drawn = lesson.picture("A batch and").figure.axes[1].images[0].get_array()
        distances = all_distances(np.vstack([lesson.anchors, lesson.copies]))[:8, 8:]
        np.testing.assert_allclose(drawn, -(distances**2))
        assert drawn[3, 7] > -1 and not lesson.false[3, 7]  # the hard negative that the text names
        for axes, negatives in zip(lesson.picture("Three layouts").figure.axes, (2, 4, 5)):
            roles = axes.collections[0].get_array()
            assert ((roles == 0).sum(axis=1) == 1).all()
            assert (np.isin(roles, [1, 3]).sum(axis=1) == negatives).all()

    def test_negatives_get_harder_and_the_false_share_stays(self, lesson):
        sizes, rng = np.array([8, 32, 128]), np.random.default_rng(FRESH[0])
        false, nearest = np.transpose([lesson.simulate(size, rng) for size in sizes])
        assert rising(*nearest[::-1])
        np.testing.assert_allclose(false / (sizes - 1), 49 / 249, atol=0.02)

    def test_negatives_pay_more_with_more_numbers(self, lesson):
        ten, hundred, thousand = (np.diff(recall(*sweep)) for sweep in lesson.sweeps)
        assert abs(ten.sum()) < 1.5 and thousand[1] > max(hundred[1], 0) + 4
        assert (hundred[1] > 2) == (self.times == 1)
        seven = lesson.search.sweep("", temperature=[0.1, 0.3], negative_rule=lesson.only(7))
        assert max(recall(*seven)) < lesson.sweeps[-1][-1].recall.mean - 3

    def test_the_lowest_loss_is_not_the_best_and_collapse_sits_at_chance(self, lesson):
        assert rising(lesson.small.loss.mean, lesson.large.loss.mean)
        assert rising(*recall(lesson.small, lesson.large), by=2)
        assert lesson.bug.collapsed and lesson.bug.loss.mean == pytest.approx(np.log(32), abs=0.01)

    def test_a_long_queue_wins_back_what_a_tiny_batch_loses(self, lesson):
        small, short, long, large = recall(*lesson.results)
        assert short < small + 1 and small + 4 < large < long + 0.5
        retuned = lesson.search.sweep("", temperature=[0.1, 0.3], **lesson.tiny)
        assert max(recall(*retuned)) < long - 4

    def test_the_losses_of_a_split_batch(self, lesson):
        def loss(part):
            return loop_loss(lesson.first[part], lesson.second[part], 0.2)

        assert lesson.whole == pytest.approx(loss(slice(8)))
        assert lesson.halves == pytest.approx((loss(slice(4)) + loss(slice(4, 8))) / 2)
        assert lesson.halves < lesson.whole

    def test_a_solved_loss_is_put_to_work(self, lesson):
        assert lesson.solved("3.3")["loss"] < np.log(255)
