"""Each lesson's own code, on seeds that the lesson does not use: do its findings hold?"""

import numpy as np
import pytest
from answers import all_distances, finite_differences
from lessons import Lesson, drawn_pairs

from helpers import move_points
from helpers.draw.sliders import Slider

FRESH = range(100, 105)


def few(*results):
    return [result.few_label.mean for result in results]


def recall(*results):
    return [result.recall.mean for result in results]


def rising(*values, by=0):
    return bool((np.diff(values) > by).all())


class Shared:
    @pytest.fixture(scope="class")
    @classmethod
    def lesson(cls):
        return Lesson(cls.number, FRESH)

    def test_the_slider_draws_across_its_range(self, lesson):
        (slider,) = [value for _, value in lesson.outputs if isinstance(value, Slider)]
        pictures = {slider.draw(value)["image/png"] for value in slider.values[::7]}
        assert len(pictures) == len(slider.values[::7])


class TestLesson1(Shared):
    number = 1

    def test_the_written_step_is_the_helpers(self, lesson):
        pairs = np.random.default_rng(0).integers(250, size=(2, 64))
        moved = move_points(lesson.start, lambda size, rng: pairs, steps=1)[1]
        np.testing.assert_allclose(lesson.step(lesson.start, *pairs), moved)

    def test_good_positives_empty_the_overlap_and_wrong_ones_fuse_clusters(self, lesson):
        start, good, wrong = (lesson.summary(ends) for ends in lesson.ends.values())
        assert good[0].mean < 0.5 and wrong[0].mean < 1 and start[0].mean == 12
        assert wrong[1].values.max() < 0.6 and good[1].values.min() > 3

    def test_only_mild_views_beat_raw_pixels(self, lesson):
        (_, raw, untrained), (copies, mild, turned) = (
            lesson.images.baselines,
            lesson.trained.values(),
        )
        assert rising(max(few(copies, turned)), *few(untrained, raw, mild), by=3)

    def test_at_other_temperatures(self, lesson):
        cold, warm = (few(*(lesson.retried[k, t] for k in lesson.kinds)) for t in (0.15, 1))
        raw = lesson.again.baselines[1]
        assert rising(cold[0], cold[2], cold[1]) and rising(warm[2], warm[0], warm[1])
        assert warm[1] == pytest.approx(raw.few_label.mean, abs=1.5)
        assert all(r.neighbours.mean < raw.neighbours.mean for r in lesson.retried.values())

    def test_patterned_errors_do_more_harm_than_random_ones(self, lesson):
        clean, *tenth, scattered, twin = few(*lesson.spoiled.values())
        assert min(tenth) > clean - 2 and rising(twin + 10, scattered, clean, by=2)
        assert scattered == pytest.approx(lesson.mild.baselines[1].few_label.mean, abs=2)

    def test_each_other_domain_learns_and_sentences_have_most_false_negatives(self, lesson):
        domains = lesson.on_text, lesson.on_captions, lesson.on_graph
        assert all(rising(*few(*domain), by=8) for domain in domains)
        assert rising(*(trained.false_share.mean for _, trained in domains[::-1]))

    def test_the_pictured_examples_are_what_they_are_called(self, lesson):
        def agrees(role, same_class):
            return same_class == (role in ("positive", "false negative"))

        topic = dict(zip(lesson.text, lesson.sentences.labels))
        cells = lesson.picture("Neighbours share").figure.axes
        topics = [topic[axes.texts[0].get_text().replace("\n", " ")] for axes in cells]
        assert all(
            agrees(cells[i].get_title(), topics[i] == topics[i // 3 * 3]) for i in (1, 2, 4, 5)
        )

        def digit(axes, data):
            if axes.texts:
                return data.positive_labels[
                    data.text.index(axes.texts[0].get_text().replace("\n", " "))
                ]
            return data.labels[(data.pixels == axes.images[0].get_array().ravel()).all(1).argmax()]

        for title, data in [("A caption", lesson.captions), ("One clip", lesson.video)]:
            for axes in filter(lambda a: a.get_title(), lesson.picture(title).figure.axes):
                if axes.get_title() == "anchor":
                    anchor = digit(axes, data)
                else:
                    assert agrees(axes.get_title().replace("\n", " "), digit(axes, data) == anchor)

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
        negative = lesson.labels != lesson.labels[lesson.anchor]
        slopes = finite_differences(lambda s: np.log(1 + np.exp(s[negative]).sum()), scores)
        areas = lesson.picture("Each negative's share").figure.axes[1].collections[-1].get_sizes()
        np.testing.assert_allclose(areas / areas.sum(), slopes / slopes.sum(), atol=1e-7)

    def test_what_negatives_do_to_the_points(self, lesson):
        start, easy, every, control, oracle = (m.mean for m in lesson.within.values())
        assert easy == pytest.approx(start, abs=0.01) and control == pytest.approx(every, rel=0.05)
        assert rising(oracle, start, every, by=0.2)
        inside = [lesson.zone.contains(ends[0]).mean() for ends in lesson.ends.values()]
        assert inside[-1] < min(inside[:-1]) / 2

    def test_mining_hurts_on_ten_classes_and_helps_on_a_thousand(self, lesson):
        every, mined, skipped = (max(few(*results)) for results in lesson.ten.values())
        assert rising(mined, every, skipped, by=1)
        every, mined, skipped = (recall(*results) for results in lesson.thousand.values())
        assert rising(max(skipped) + 5, max(every), max(mined), by=1)
        assert max(every) - every[-1] > (mined[-1] - every[-1]) / 2  # most of it is temperature
        assert lesson.ten["8 hardest"][-1].false_share.mean > 40
        assert lesson.learned.recall.mean > 2 * lesson.search.baselines[1].recall.mean

    def test_the_reversal_holds_at_another_rate_and_a_higher_temperature(self, lesson):
        for task, read, sign in [(lesson.on_digits, few, -1), (lesson.on_houses, recall, 1)]:
            every = max(read(*task.sweep("", temperature=[0.1, 0.2], rate=0.04)))
            mined = task.sweep(
                "", temperature=[0.2, 0.6], rate=0.04, negative_rule=lesson.hardest(8)
            )
            assert sign * (max(read(*mined)) - every) > 1

    def test_mining_stops_hurting_when_its_false_negatives_are_removed(self, lesson):
        def oracle_hardest(batch):
            return lesson.top(8, batch.scores, lesson.oracle_negatives(batch))

        mined = lesson.on_digits.run("", negative_rule=oracle_hardest)
        assert mined.few_label.mean > lesson.removed.few_label.mean - 1

    def test_labels_help_most_as_positives(self, lesson):
        assert rising(
            *few(lesson.ten["skip 13, keep 16"][-1], lesson.removed, lesson.classmates), by=3
        )

    def test_false_negatives_rank_first(self, lesson):
        curve = np.mean(lesson.curves, axis=0)
        assert curve[0] > 65 and 0.45 < curve[:13].sum() / curve.sum() < 0.65

    def test_only_a_cold_start_on_the_single_hardest_collapses(self, lesson):
        assert [result.collapsed for result in lesson.single] == [True, False, False]
        assert (
            min(few(*lesson.single)) > 50
            and max(few(*lesson.single)) < few(lesson.task.baselines[1])[0] + 2
        )


class TestLesson3(Shared):
    number = 3

    def test_the_drawn_matrices(self, lesson):
        drawn = lesson.picture("A batch and").figure.axes[1].images[0].get_array()
        distances = all_distances(np.vstack([lesson.anchors, lesson.copies]))[:8, 8:]
        np.testing.assert_allclose(drawn, -(distances**2))
        for axes, negatives in zip(lesson.picture("Three layouts").figure.axes, (2, 4, 5)):
            roles = axes.collections[0].get_array()
            assert ((roles == 0).sum(axis=1) == 1).all()
            assert (np.isin(roles, [1, 3]).sum(axis=1) == negatives).all()

    def test_negatives_get_harder_and_the_false_share_stays(self, lesson):
        sizes = np.array([2, 8, 32, 128])
        false, nearest = np.transpose([lesson.simulate(size) for size in sizes])
        assert rising(*nearest[::-1])
        np.testing.assert_allclose(false / (sizes - 1), 49 / 249, atol=0.02)

    def test_more_negatives_help_search_and_not_ten_classes(self, lesson):
        assert rising(*recall(*lesson.on_houses), by=7)
        assert abs(np.diff(few(*lesson.on_digits))[-1]) < 1.5
        seven = lesson.search.sweep(
            "", temperature=[0.08, 0.3, 0.5], negative_rule=lesson.groups_of(8)
        )
        assert max(recall(*seven)) < lesson.on_houses[-1].recall.mean - 5

    def test_a_queue_wins_back_what_a_tiny_batch_loses(self, lesson):
        tuned, queued, larger = recall(lesson.no_queue, lesson.queued, lesson.larger)
        assert tuned + 4 < larger < queued + 0.5
        other_rates = lesson.search.sweep(
            "", rate=[0.004, 0.02], temperature=0.25, batch=4, steps=800
        )
        assert max(recall(*other_rates)) < queued - 4

    def test_the_lowest_loss_is_not_the_best_and_collapse_sits_at_chance(self, lesson):
        assert rising(lesson.small.loss.mean, lesson.large.loss.mean)
        assert rising(*recall(lesson.small, lesson.large), by=2)
        assert lesson.bug.collapsed and lesson.bug.loss.mean == pytest.approx(np.log(32), abs=0.01)

    def test_splitting_a_batch_loses_negatives(self, lesson):
        assert lesson.whole[0, 1:].all() and not lesson.split[0, 2:].any()

    def test_further_columns_gain_little(self, lesson):
        none, drawn, mined = recall(*lesson.extended)
        assert -1 < drawn - none < 4 and -1 < mined - drawn < 4
        recipe = {key: value for key, value in lesson.recipe.items() if key != "temperature"}
        assert max(recall(*lesson.search.sweep("", temperature=[0.1, 0.4], **recipe))) < none

    def test_momentum_matters_at_a_high_rate(self, lesson):
        low, high = (np.diff(recall(*results))[0] for results in lesson.stale.values())
        assert abs(low) < 2 and high > 10
