"""Each lesson's own code, on seeds that the lesson does not use: do its findings hold?

tests/full/test_longer.py runs these again with `times` = 4, which multiplies every run's steps.
"""

import numpy as np
import pytest
from answers import all_distances, finite_differences, loop_loss
from lessons import Lesson, drawn_pairs

from helpers import error_rates, mine_negatives, move_points, sample_pairs, train_on_labels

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
        pairs = sample_pairs(lesson.cluster_labels, 64, kind="positive", rng=0).T
        moved = move_points(lesson.points, lambda size, rng: pairs, steps=1)[1]
        np.testing.assert_allclose(lesson.one_step(lesson.points, lesson.cluster_labels, 0), moved)

    def test_wrong_positives_fuse_clusters(self, lesson):
        for seed in FRESH:
            good, wrong = (
                lesson.record_path(groups, seed)[-1] for groups in lesson.beliefs.values()
            )
            assert lesson.cluster_gap(wrong) < 0.6 and lesson.cluster_gap(good) > 3
            assert good[200:].std(axis=0).max() < lesson.points[200:].std(axis=0).min() / 2

    def trained(self, lesson, view, inputs, new):
        runs = [lesson.train_encoder(inputs, view, seed) for seed in FRESH]
        scores = [lesson.neighbour_accuracy(new @ W, lesson.new_labels) for W, _ in runs]
        return np.mean(scores), np.mean([losses[-50:] for _, losses in runs])

    def test_copies_have_the_lowest_loss_and_learn_nothing(self, lesson):
        good, copied, flat = (
            self.trained(lesson, view, lesson.train_inputs, lesson.new_inputs)
            for view in (lesson.new_noise, lesson.exact_copy, lesson.new_noise_and_y)
        )
        assert copied[0] < 27 and rising(copied[0], flat[0], good[0], by=20) and good[0] > 88
        assert rising(copied[1], good[1], flat[1], by=0.3)

    @pytest.mark.parametrize("strength", [1, 2, 2.6], ids="sd {}".format)
    def test_any_glare_that_the_check_passes_teaches_the_encoder(self, lesson, strength):
        def view(inputs, rng):
            return inputs + rng.normal(0, strength, (len(inputs), 1))

        data = lesson.glaring, lesson.new_glaring
        other = self.trained(lesson, lesson.new_noise, *data)[0]
        assert self.trained(lesson, view, *data)[0] > max(other + 10, 80)

    def test_copies_keep_whatever_varies_most(self, lesson):
        quiet = lesson.train_inputs * lesson.shrink, lesson.new_inputs * lesson.shrink
        assert self.trained(lesson, lesson.exact_copy, *quiet)[0] > 80

    def test_a_crop_is_the_image_moved_by_at_most_a_pixel(self, lesson):
        image = lesson.painted.images[0]
        crops = lesson.random_crop(np.array([image] * 200), np.random.default_rng(0))
        moved = []
        for down in (-1, 0, 1):
            for across in (-1, 0, 1):
                rows, columns = np.clip(np.arange(8) + [[down], [across]], 0, 7)
                moved.append(image[rows][:, columns])
        assert {crop.tobytes() for crop in crops} == {each.tobytes() for each in moved}

    @pytest.mark.parametrize("temperature", [0.15, 0.3, 0.5])
    def test_crops_alone_lose_to_the_raw_input_at_a_lower_loss(self, lesson, temperature):
        task, views = lesson.digit_task, [lesson.cropped, lesson.recoloured]
        crops, both = task.sweep("", views=views, temperature=temperature)
        assert rising(*few(crops, task.raw, both), by=12)
        assert both.few_label.mean > 70
        assert crops.loss.mean < both.loss.mean
        assert not crops.warning and not both.warning

    def test_neighbours_share_their_colour_after_crops_and_their_digit_after_both(self, lesson):
        exam = lesson.painted.exam
        colours = lesson.painted.held_out_images.mean(axis=(1, 2))

        def shared(result):
            distances = all_distances(result.encoder(exam.held_out))
            nearest = distances.argsort(axis=1)[:, 1]
            colour_gap = np.linalg.norm(colours - colours[nearest], axis=1).mean()
            return colour_gap, np.mean(exam.held_out_labels == exam.held_out_labels[nearest])

        gap_after_crops, digit_after_crops = shared(lesson.crops_only)
        gap_after_both, digit_after_both = shared(lesson.with_colour)
        assert gap_after_crops < gap_after_both / 2
        assert digit_after_crops < 0.4 and digit_after_both > 0.8

    def test_the_students_views_and_loop_are_what_trains(self, lesson):
        names = lesson.solved("1.2b")
        assert names["glare_view"] is names["new_glare"]
        names = lesson.solved("1.2c")
        assert names["colour_change"] is names["recolour"]
        np.testing.assert_allclose(names["recoloured"], lesson.recoloured)
        names = lesson.solved("1.2d")
        assert names["clip_loop"] is names["train_clip"]
        assert names["named"].tolist() == lesson.named.tolist()

    def test_the_probe_is_ridge_regression(self, lesson):
        painted, encoder = lesson.painted, lesson.with_colour.encoder
        rows = painted.labelled_rows(5)
        known = np.vstack([encoder(painted.inputs[rows]), np.sqrt(0.1) * np.eye(32)])
        wanted = np.vstack([np.eye(10)[painted.labels[rows]], np.zeros((32, 10))])
        guesses = encoder(painted.exam.held_out) @ np.linalg.lstsq(known, wanted)[0]
        right = guesses.argmax(axis=1) == painted.exam.held_out_labels
        assert lesson.linear_probe(encoder, rows) == pytest.approx(100 * right.mean())

    def test_contrastive_training_pays_only_when_labels_are_few(self, lesson):
        def at(budget):
            names = ("contrastive", "raw pixels", "labels alone")
            return [np.mean([y for *p, y in lesson.probed if p == [n, budget]]) for n in names]

        assert rising(*at(1)[::-1], by=8)
        assert at(10)[0] < max(at(10)[1:]) + 1
        assert rising(*at(100), by=2)

    def test_longer_training_does_not_rescue_one_label_alone(self, lesson):
        painted = lesson.painted
        for seed, run in zip(FRESH, lesson.with_colour.runs):
            rows = painted.labelled_rows(1, rng=seed)
            network = train_on_labels(painted.inputs[rows], painted.labels[rows], steps=800)
            assert lesson.linear_probe(network, rows) < lesson.linear_probe(run.encoder, rows)

    def test_two_encoders_name_held_out_images(self, lesson):
        captions = lesson.captions

        def accuracy(steps, seed):
            matrices = lesson.clip_loop(captions.inputs, captions.words, seed, steps)
            return np.mean(lesson.zero_shot(*matrices) == captions.exam.held_out_labels)

        assert max(accuracy(0, seed) for seed in FRESH) < 0.25
        assert min(accuracy(300 * self.times, seed) for seed in FRESH) > 0.9

    def test_the_next_sentences_lead_fades_and_another_topics_does_not(self, lesson):
        raw, copied, following, other_document, topical = few(lesson.text_task.raw, *lesson.ladder)
        assert copied < raw and following > copied + 12
        assert other_document < following + 2 and topical > 95
        assert (following - raw > 20) == (self.times == 1)
        rules = lesson.next_sentence, lesson.oracle_other_topic
        assert error_rates(lesson.sentences, *rules).false_negatives == 0

    def test_the_factions_come_apart_from_any_start(self, lesson):
        def accuracy(rules, seed):
            start = np.random.default_rng(seed).normal(0, 0.3, (34, 2))
            end = move_points(start, *rules, steps=100 * self.times, rng=seed)[-1]
            return lesson.neighbour_accuracy(end, lesson.club.labels)

        anyone, friends, far = (
            np.mean([accuracy(rules, seed) for seed in FRESH])
            for rules in lesson.club_rules.values()
        )
        assert anyone < 62 and 85 < friends < far

    def test_the_next_frame_beats_the_raw_input(self, lesson):
        assert rising(*few(lesson.video_task.raw, lesson.lazy), by=3)

    def test_patterned_errors_do_more_harm_than_random_ones(self, lesson):
        _, clean, scattered, twin = few(*lesson.spoiled)
        assert rising(twin, scattered, clean, by=2)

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
        for label, pairs in [
            ("positive", lesson.positive_pairs),
            ("negative", lesson.negative_pairs),
        ]:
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
        ends = [lesson.record_path(rule, FRESH[0])[-1] for rule in lesson.rules.values()]
        every, control, oracle = map(lesson.cluster_width, ends)
        assert control == pytest.approx(every, rel=0.05)
        assert rising(oracle, lesson.cluster_width(lesson.points), every, by=0.1)

    def test_the_side_that_faces_the_other_clusters_is_pushed_hardest(self, lesson):
        offsets = lesson.points - 1.5  # from the middle of the five clusters
        moves = lesson.record_path(lesson.oracle_drop_false, FRESH[0])[20] - lesson.points
        far = np.linalg.norm(offsets, axis=1)
        outward = np.vecdot(moves, offsets) / far
        for own in lesson.cluster_labels == np.arange(4)[:, None]:
            facing = far[own] < np.median(far[own])
            assert outward[own][facing].mean() > max(1.5 * outward[own][~facing].mean(), 0)
        assert np.mean(outward[200:] < 0) > 0.7  # the middle one is pressed from all sides

    def test_the_miner_against_brute_force(self, lesson):
        entries, queries = map(lesson.encoder, (lesson.clean_corpus, lesson.queries))
        for i in range(0, 1000, 37):
            ranked = sorted(set(range(1000)) - {i}, key=lambda j, i=i: -queries[i] @ entries[j])
            assert lesson.clean[i].tolist() == ranked[:5]
        places = np.array([100, 10, 1])
        mined, own = lesson.clean[..., None] // places, np.arange(1000)[:, None, None] // places
        assert np.mean(((mined - own) % 10 != 0).sum(axis=2) == 1) > 0.7

    def test_mining_beats_both_controls_and_another_temperature(self, lesson):
        assert rising(*recall(lesson.search.start, lesson.plain, lesson.control), by=0.5)
        assert rising(*recall(lesson.control, lesson.helped), by=3)
        lead = lesson.helped.recall.mean - max(recall(*lesson.retuned))
        assert lead > 0 and (lead > 2) == (self.times == 1)

    def test_unlabelled_matches_take_the_gain_and_either_filter_wins_it_back(self, lesson):
        control, many, skip, margin, helped = recall(*lesson.filtered[:5])
        gain = helped - control
        assert many - control < gain / 3
        assert min(skip, margin) - control > gain / 2

    def test_on_a_clean_corpus_a_skip_costs_most_of_the_gain_and_a_margin_less(self, lesson):
        helped, skip, margin = recall(*lesson.filtered[4:])
        assert helped - skip > (helped - lesson.control.recall.mean) / 2
        assert skip < margin < helped

    def test_the_lessons_margin_is_the_helpers(self, lesson):
        queries, corpus = map(lesson.encoder, (lesson.queries, lesson.messy_corpus))
        helpers = mine_negatives(queries, corpus[:1000], corpus=corpus, k=5, margin=0.05)
        lessons = lesson.mine_corpus(lesson.messy_corpus, lesson.margin_5)
        assert np.mean(lessons.ravel() == helpers[:, 1]) > 0.99  # the helper drops copies too

    def test_the_false_ones_are_why_the_messy_corpus_hurts(self, lesson):
        queries = iter(range(1000))

        def oracle(positive, scores):
            scores[next(queries) :: 1000] = -np.inf
            return lesson.hardest_five(positive, scores)

        cleaned = lesson.try_mining("", lesson.messy_corpus, oracle)
        assert rising(*recall(lesson.many, cleaned), by=1.5)

    def test_on_own_pairs_mining_does_as_the_random_control_does(self, lesson):
        *_, control, mined = recall(*lesson.compared)
        assert abs(mined - control) < 1.5

    def test_on_ten_classes(self, lesson):
        easy, drawn, hard, skipped, margin, oracle = lesson.tried
        assert rising(*few(lesson.digit_task.untrained, easy, hard, drawn, skipped, oracle), by=1)
        assert easy.loss.mean < drawn.loss.mean / 3 and hard.false_share.mean > 45
        assert margin.false_share.mean > 40 and rising(*few(margin, drawn))
        assert rising(*few(oracle, lesson.supervised), by=0.5)
        colder = lesson.digit_task.sweep(
            "", negative_rule=[lesson.keep_hardest, lesson.keep_random], temperature=0.15
        )
        assert rising(*few(*colder), by=1)

    def test_classmates_with_the_hardest_true_negatives_need_a_warm_up(self, lesson):
        _, unmined, mined, warmed = lesson.combined
        assert mined.few_label.mean < unmined.few_label.mean - 10
        assert mined.warning or self.times > 1
        assert abs(np.subtract(*few(warmed, unmined))) < 1.5 and not warmed.warning

    def test_at_first_a_classmate_scores_below_the_hardest_true_negatives(self, lesson):
        leads = []

        def note(batch, keep, encoder):
            leads.append(batch.scores[keep].mean() - batch.scores.diagonal().mean())

        rules = {"pair_rule": lesson.oracle_classmates, "negative_rule": lesson.oracle_hardest_true}
        lesson.digit_task.run("", steps=1, after_step=note, **rules)
        assert min(leads) > 0

    def test_nothing_on_the_main_path_comes_near_a_collapse(self, lesson):
        results = [lesson.plain, *lesson.filtered, *lesson.tried, lesson.supervised]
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
        false, nearest = np.transpose([lesson.simulate_batches(size, rng) for size in sizes])
        assert rising(*nearest[::-1])
        np.testing.assert_allclose(false / (sizes - 1), 49 / 249, atol=0.02)

    def test_negatives_pay_more_with_more_numbers(self, lesson):
        ten, hundred, thousand = (np.diff(recall(*sweep)) for sweep in lesson.sweeps)
        assert abs(ten.sum()) < 1.5 and thousand[1] > max(hundred[1], 0) + 4
        assert (hundred[1] > 2) == (self.times == 1)
        assert (thousand[1] > 9) == (self.times == 1)
        seven = lesson.search.sweep("", temperature=[0.1, 0.3], negative_rule=lesson.keep_only(7))
        assert max(recall(*seven)) < lesson.sweeps[-1][-1].recall.mean - 3

    def test_a_smaller_test_alone_hides_the_gain(self, lesson):
        def gain(candidates):
            few, many = (lesson.search.recall_among(candidates, r) for r in lesson.sweeps[-1][1:])
            return many.mean - few.mean

        assert gain(10) < 1.5 and rising(gain(10), gain(100), gain(1000))

    def test_the_lowest_loss_is_not_the_best_and_collapse_sits_at_chance(self, lesson):
        assert rising(lesson.small.loss.mean, lesson.large.loss.mean)
        assert rising(*recall(lesson.small, lesson.large), by=2)
        assert lesson.bug.collapsed and lesson.bug.loss.mean == pytest.approx(np.log(32), abs=0.01)

    def test_a_long_queue_wins_back_what_a_tiny_batch_loses(self, lesson):
        small, short, stale, long, large = recall(*lesson.results)
        assert short < small + 1 and small + 4 < large < long + 0.5
        assert stale < long - 4 and (stale < small + 1) == (self.times == 1)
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
