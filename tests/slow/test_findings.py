"""Each lesson's own code, on seeds that the lesson does not use: do its findings hold?"""

import numpy as np
import pytest
from answers import all_distances, finite_differences
from lessons import Lesson, drawn_pairs

from helpers.draw.sliders import Slider

FRESH = range(100, 105)


def few(*results):
    return [result.few_label.mean for result in results]


def rising(*values, by=0):
    return bool((np.diff(values) > by).all())


class Shared:
    @pytest.fixture(scope="class")
    @classmethod
    def lesson(cls):
        return Lesson(cls.number, FRESH)

    def test_the_slider_draws_each_of_its_values(self, lesson):
        (slider,) = [value for _, value in lesson.outputs if isinstance(value, Slider)]
        pictures = {slider.draw(value)["image/png"] for value in slider.values}
        assert len(pictures) == len(slider.values)


class TestLesson1(Shared):
    number = 1

    def test_training_wins_with_few_labels_and_raw_pixels_with_all(self, lesson):
        chance, raw, untrained = lesson.images.baselines
        assert rising(*few(chance, untrained, raw, lesson.plain), by=3)
        assert raw.neighbours.mean > lesson.plain.neighbours.mean

    def test_patterned_errors_merge_classes_and_random_ones_do_not(self, lesson):
        untrained = lesson.images.baselines[2]
        assert rising(*few(lesson.twins[2], untrained, lesson.twins[1], lesson.scattered[2]))
        assert 0 < lesson.plain.few_label.mean - lesson.scattered[2].few_label.mean < 6
        for result, merged in [(lesson.twins[2], True), (lesson.scattered[2], False)]:
            assert all((lesson.twin_cosine(run.encoder) > 0.7) == merged for run in result.runs)

    def test_too_little_and_too_much_augmentation_fail(self, lesson):
        untrained = lesson.images.baselines[2]
        assert rising(*few(lesson.none, lesson.shifted, untrained))
        assert rising(*few(lesson.none, lesson.turned, untrained))

    def test_each_other_domain_learns(self, lesson):
        for experiment, result in [
            (lesson.on_text, lesson.by_sentence),
            (lesson.on_captions, lesson.by_caption),
            (lesson.on_graph, lesson.by_friend),
            (lesson.on_video, lesson.by_gap[2]),
        ]:
            assert result.few_label.mean > max(few(*experiment.baselines)) + 8
        assert lesson.by_sentence.neighbours.mean < lesson.on_text.baselines[1].neighbours.mean
        assert rising(*few(lesson.plain, lesson.by_caption), by=5)
        assert rising(*few(*(lesson.by_gap[gap] for gap in (8, 1, 2, 4))))

    def test_the_pictured_examples_are_what_they_are_called(self, lesson):
        def agrees(role, same_class):
            return same_class == (role in ("positive", "false negative"))

        topic = dict(zip(lesson.sentences.text, lesson.sentences.labels))
        cells = lesson.picture("The next sentence").figure.axes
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

        for title, data in [("A caption", lesson.captions), ("A nearby frame", lesson.video)]:
            for axes in filter(lambda a: a.get_title(), lesson.picture(title).figure.axes):
                if axes.get_title() == "anchor":
                    anchor = digit(axes, data)
                else:
                    assert agrees(axes.get_title(), digit(axes, data) == anchor)

        for role, (a, b) in lesson.marked.items():
            assert agrees(role, lesson.club.labels[a] == lesson.club.labels[b])
            assert lesson.club.hops[a, b] in ([1] if "positive" in role else [3, 4, 5])

    def test_the_drawn_pairs_are_the_sampled_ones(self, lesson):
        picture = lesson.picture("Positives stay")
        for label, pairs in [("positive", lesson.positives), ("negative", lesson.negatives)]:
            assert np.array_equal(drawn_pairs(picture, f"{label} pair"), lesson.points[pairs[:12]])


class TestLesson2(Shared):
    number = 2

    def test_the_signature_figure_draws_the_grey_zone_and_the_five_hardest(self, lesson):
        picture = lesson.picture("Negatives get close")
        grey, hardest = (
            np.linalg.norm(np.diff(drawn_pairs(picture, label), axis=1), axis=2).ravel()
            for label in ("grey-zone pair", "hardest true negative")
        )
        assert len(grey) == 32 and grey.max() < 1.448
        assert hardest.round(3).tolist() == [0.088, 0.479, 0.545, 0.628, 0.631]

    def test_the_discs_are_shares_of_the_gradient(self, lesson):
        scores = -(all_distances(lesson.points)[lesson.anchor] ** 2)
        negative = lesson.labels != lesson.labels[lesson.anchor]
        slopes = finite_differences(lambda s: np.log(1 + np.exp(s[negative]).sum()), scores)
        areas = lesson.picture("The lower the temp").figure.axes[1].collections[-1].get_sizes()
        np.testing.assert_allclose(areas / areas.sum(), slopes / slopes.sum(), atol=1e-7)

    def test_easy_negatives_give_a_low_loss_and_a_poor_encoder(self, lesson):
        assert lesson.easy.loss.mean < lesson.drawn.loss.mean / 10
        assert rising(*few(lesson.easy, lesson.images.baselines[2], lesson.drawn), by=5)
        assert abs(lesson.drawn.few_label.mean - lesson.plain.few_label.mean) < 2

    def test_false_negatives_stretch_a_class(self, lesson):
        assert lesson.tight.within.mean < lesson.stretched.within.mean / 10
        assert lesson.control.within.mean == pytest.approx(lesson.stretched.within.mean, abs=0.03)
        assert not lesson.tight.collapsed

    def test_mining_helps_only_with_labels(self, lesson):
        assert rising(*few(lesson.hard, lesson.drawn, lesson.true_random, lesson.true_hard), by=2)
        assert rising(*few(lesson.true_all, lesson.true_hard))
        assert lesson.hard.within.mean > lesson.drawn.within.mean
        assert lesson.hard.neighbours.mean > lesson.plain.neighbours.mean - 0.3
        assert lesson.true_hard.neighbours.mean > lesson.hard.neighbours.mean
        assert lesson.hardest_one.collapsed
        assert rising(*(lesson.by_rank[rank].mean for rank in (126, 40, 10, 0)))
        assert lesson.by_rank[0].mean > 70

    def test_remedies_are_narrow(self, lesson):
        skipped, capped, plain = lesson.skipped, lesson.capped, lesson.plain
        assert rising(*few(skipped[40], plain, skipped[13], lesson.true_hard), by=2)
        assert skipped[24].few_label.mean < plain.few_label.mean + 0.5
        assert rising(*few(capped[0.4], plain, capped[0.65]))
        assert capped[0.65].few_label.mean < plain.few_label.mean + 2

    def test_semi_hard_and_debiased(self, lesson):
        assert not lesson.semi_one.collapsed and rising(*few(lesson.semi, lesson.plain))
        assert lesson.debiased_ten.few_label.mean < lesson.plain.few_label.mean + 0.5
        assert rising(*few(lesson.stretched, lesson.warmer, lesson.debiased_three, lesson.tight))

    def test_the_debiased_loss_and_its_gradient(self, lesson):
        logits, keep = np.array([[0.8, 0.7, 0, -0.5]]) / 0.5, np.array([[False, True, True, True]])
        for prior, expected in [(0, 0.73951), (0.1, 0.63298), (0.9, np.log1p(3 * np.exp(-3.6)))]:
            loss = lesson.debiased(prior, 0.5)
            value, gradient = loss(logits, keep)
            slopes = finite_differences(lambda x, loss=loss: loss(x, keep)[0].sum(), logits)
            assert value[0] == pytest.approx(expected, abs=1e-5)
            np.testing.assert_allclose(gradient, slopes, atol=1e-7)

    def test_training_shrinks_the_grey_zone(self, lesson):
        before, after = [v for _, v in lesson.outputs if hasattr(v, "grey_zone_rate")]
        assert after.grey_zone_rate < before.grey_zone_rate - 0.1


class TestLesson3(Shared):
    number = 3

    def test_the_drawn_matrices(self, lesson):
        drawn = lesson.picture("Positives lie").figure.axes[1].images[0].get_array()
        distances = all_distances(np.vstack([lesson.anchors, lesson.copies]))[:8, 8:]
        np.testing.assert_allclose(drawn, -(distances**2))
        for axes, negatives in zip(lesson.picture("B pairs").figure.axes, (3, 6)):
            roles = axes.collections[0].get_array()
            assert ((roles == 0).sum(axis=1) == 1).all() and (
                (roles == 1).sum(axis=1) == negatives
            ).all()

    def test_negatives_get_harder_and_the_false_share_stays(self, lesson):
        assert rising(*lesson.hardest[::-1])
        np.testing.assert_allclose(
            lesson.mean_found / (lesson.batch_sizes - 1), 49 / 249, atol=0.02
        )

    def test_equal_steps_and_equal_examples_disagree(self, lesson):
        steps, examples = few(*lesson.equal_steps.values()), few(*lesson.equal_examples.values())
        assert rising(*steps[:4], by=1) and abs(steps[4] - steps[3]) < 1.5
        assert max(examples[1:3]) > max(examples[0], examples[4]) + 2

    def test_the_gain_is_mostly_not_from_the_negatives(self, lesson):
        small, masked, big = few(lesson.equal_steps[8], lesson.masked, lesson.equal_steps[128])
        assert masked > (small + big) / 2

    def test_the_loss_rises_with_the_batch_and_collapse_sits_at_chance(self, lesson):
        assert rising(*(result.loss.mean for result in lesson.equal_steps.values()))
        assert lesson.bug.collapsed and lesson.bug.loss.mean == pytest.approx(np.log(32), abs=0.01)

    def test_the_queue_needs_momentum_and_barely_helps(self, lesson):
        assert rising(*few(*lesson.queued.values()), by=2)
        assert abs(lesson.queued[0.99].few_label.mean - lesson.no_queue.few_label.mean) < 2

    def test_the_information_estimate_meets_the_truth_or_the_ceiling(self, lesson):
        high, low = (np.array([m.mean for m in line]) for line in lesson.estimates.values())
        np.testing.assert_allclose(high, np.log(lesson.sweep), atol=0.12)
        assert (high <= np.log(lesson.sweep)).all() and low[-1] == pytest.approx(2, abs=0.1)

    def test_accumulation_adds_no_negatives(self, lesson):
        assert lesson.whole[0, 1:].all() and not lesson.accumulated[0, 2:].any()
