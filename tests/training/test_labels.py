import numpy as np
import torch
from training.drawn import Pair, drawn_click, f1, ground, mask_of

from clickchange_training import shapes
from clickchange_training.labels import prompting
from clickchange_training.labels.candidates import Candidate, Window
from clickchange_training.labels.objects import find_objects
from clickchange_training.labels.outlining import outline_clicks
from clickchange_training.labels.preview import View
from clickchange_training.labels.ranking import like, rank
from clickchange_training.progress import silent
from clickchange_training.source import Box
from clickchange_training.supervision import Click, Supervision

WHOLE = Box(0, 0, 200, 200)
BUILT, DEMOLISHED = (60, 60), (140, 130)


def two_houses(seed=0):
    before, after = ground(200, seed)
    after[mask_of(200, [(68, 68)], 30)] = 0.05  # the shadow
    after[mask_of(200, [BUILT], 30)] = (0.9, 0.5, 0.4)
    before[mask_of(200, [DEMOLISHED], 30)] = (0.8, 0.8, 0.85)
    return Pair(before, after, 0.5)


def fits(shape, centre):
    return f1(shapes.burn(shape, WHOLE, 1) > 0.5, mask_of(200, [centre], 30)) > 0.9


def test_objects_are_outlined_on_the_date_that_shows_them_without_their_shadow():
    built, demolished = find_objects(two_houses(), [Click(55, 63), Click(145, 128)], torch.device("cpu"), silent)
    assert fits(built.outline.shape, BUILT)
    assert fits(demolished.outline.shape, DEMOLISHED)
    assert built.after > 0.5 > demolished.after


def test_answers_are_remembered_only_for_the_same_pixels(monkeypatch):
    supervision = Supervision((Click(55, 63),))
    (first,) = outline_clicks(two_houses(), supervision, device="cpu")
    loads, load = [], prompting.load_sam
    monkeypatch.setattr(prompting, "load_sam", lambda *arguments: loads.append(1) or load(*arguments))
    (again,) = outline_clicks(two_houses(), supervision, device="cpu")
    assert not loads
    np.testing.assert_array_equal(np.concatenate(first.shape), np.concatenate(again.shape))
    outline_clicks(two_houses(seed=1), supervision, device="cpu")
    assert loads


def test_the_preview_offers_the_object_first():
    view = View(two_houses(), WHOLE, "cpu")
    assert fits(view.candidates([(*DEMOLISHED, True)])[0].shape, DEMOLISHED)
    assert view.candidates([(*DEMOLISHED, False)]) == []


class Everything:
    """A SAM2 whose one answer is the middle 120 px of its window."""

    def encode(self, picture):
        return None

    def decode(self, embedding, points, include):
        return np.where(mask_of(200, [(100, 100)], 120), 1, -1).astype("float32")[None], np.ones(1)


def test_a_block_of_houses_is_a_poorer_outline_than_a_warehouse_of_its_size():
    def evidence(centres, size, metres):
        before, after = ground(200, 0)
        after[mask_of(200, centres, size)] = 0.9
        window = Window(Pair(before, after, metres), Everything(), WHOLE, 1.0)
        return window.candidates([(100, 100, True)], "after")[0].evidence

    houses = [(x, y) for x in range(48, 160, 13) for y in range(48, 160, 13)]
    assert evidence(houses, 8, 1) < evidence(houses, 8, 10) - 1.5  # at 10 m, it is a town that grew
    assert evidence([(100, 100)], 120, 1) == evidence([(100, 100)], 120, 10)


def candidate(click, size, evidence):
    return Candidate(drawn_click(click.x, click.y, size).outline, "after", 1, size, False, 0.5, evidence)


def test_agreement_on_size_outvotes_one_clicks_evidence():
    clicks = [Click(500 * i, 0) for i in range(6)]
    groups = [[candidate(click, 30, 2), candidate(click, 200, 2.5 if click.x == 0 else 0)] for click in clicks]
    assert rank(clicks[:1], groups[:1], clicks)[0].argmax() == 1
    assert rank(clicks, groups, clicks)[0].argmax() == 0


def test_the_preview_prefers_the_size_of_accepted_outlines():
    group = [candidate(Click(0, 0), 30, 2), candidate(Click(0, 0), 12, 2.5)]
    assert like(group, [])[0].size == 12
    assert like(group, [28, 33])[0].size == 30


def test_an_outline_does_not_swallow_a_rejection():
    click = Click(0, 0)
    group = [candidate(click, 30, 2), candidate(click, 100, 3)]
    assert rank([click], [group], [click])[0].argmax() == 1
    assert rank([click], [group], [click, Click(40, 0, False)])[0].argmax() == 0


def test_a_traced_mask_burns_back_with_its_hole():
    mask = mask_of(200, [BUILT], 40) & ~mask_of(200, [BUILT], 12)
    shape = shapes.trace(mask, WHOLE, 2.0)
    assert f1(shapes.burn(shape, WHOLE, 2.0) > 0.5, mask) > 0.98
    assert shapes.contains(shape, np.array([(120, 120), (90, 120), (10, 10)], float)).tolist() == [False, True, False]
