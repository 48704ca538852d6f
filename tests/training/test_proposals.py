import cv2
import numpy as np
import pytest
import torch
from training.drawn import Pair, f1, ground, mask_of, squares

from clickchange_training.networks.encoder import Encoder
from clickchange_training.progress import silent
from clickchange_training.proposals.distances import Typical, cosine_distance
from clickchange_training.proposals.objects import draw_objects
from clickchange_training.proposals.peaks import find_peaks
from clickchange_training.proposals.scoring import CEILING, THRESHOLD, Scorer
from clickchange_training.proposals.tuning import Tuning
from clickchange_training.source import Box

SIDE = 384
WHOLE = Box(0, 0, SIDE, SIDE)


def scorer_of(before, after):
    torch.manual_seed(0)
    pair = Pair(before, after, 10.0)
    return Scorer(pair, Encoder("test_vit", depth=2), [(0, 0), (300, 300)], torch.device("cpu"), silent)


def square(x, y, side):
    return (np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)], float) * side + (x, y),)


def test_changes_are_above_the_cut_whatever_box_is_asked_for():
    before, after = ground(SIDE, 0)
    truth = mask_of(SIDE, squares(SIDE, 32, 4), 32)
    after[truth] = (0.9, 0.2, 0.8)
    scorer = scorer_of(before, after)
    whole = scorer(WHOLE).rank
    assert f1(whole > THRESHOLD, truth) > 0.8
    assert whole.max() <= CEILING
    for part in (Box(0, 0, 256, 256), Box(256, 250, 70, 90)):
        assert scorer(part).rank == pytest.approx(whole[part.within(WHOLE)], abs=1e-4)


def test_noise_alone_is_below_the_cut():
    before, after = ground(SIDE, 0)
    for later in (before, after):
        assert scorer_of(before, later)(WHOLE).rank.max() < THRESHOLD


def test_a_recurring_change_outranks_others_of_the_same_distance():
    rng = np.random.default_rng(0)
    differences = rng.normal(size=(2000, 32)).astype("float32")
    differences[:300, 0] += 8
    differences /= 10
    along, across = np.eye(32, dtype="float32")[:2]
    typical = Typical.fit(differences, cosine_distance(differences))
    assert typical.distance(along) > typical.distance(-along) >= typical.distance(across) > 0


def test_where_most_of_the_scene_changed_no_kind_of_change_is_passed_over():
    differences = np.random.default_rng(0).normal(0, 0.02, (2000, 32)).astype("float32")
    differences[:300, 0] += 1.2
    differences[300:1400, 1] += 1.1
    plain = cosine_distance(differences)
    assert Typical.fit(differences, plain).distance(differences)[300:1400].mean() > 0.95 * plain[300:1400].mean()


def test_thin_things_have_no_peak():
    salience = np.zeros((100, 100), "float32")
    salience[10:14] = 0.9
    salience[50:70, 30:50] = 0.5
    tuning = Tuning.of(0.5)
    peaks = find_peaks(salience, Box(100, 0, 100, 100), tuning)
    assert peaks
    assert all(Box(130, 50, 20, 20).holds(peak.x / tuning.scale, peak.y / tuning.scale) for peak in peaks)


def test_drawn_objects_stand_alone_in_their_order_across_tiles():
    objects, tuning = [square(20, 20, 20), square(40, 20, 20)], Tuning.of(1.0)
    whole = np.full((96, 96), 0.7, "float32")
    halves = [half.copy() for half in np.hsplit(whole, 2)]
    draw_objects(whole, Box(0, 0, 96, 96), objects, tuning)
    for x, half in zip((0, 48), halves, strict=True):
        draw_objects(half, Box(x, 0, 48, 96), objects, tuning)
    assert np.array_equal(np.hstack(halves), whole)
    assert whole[30, 30] > whole[30, 50] > CEILING
    assert cv2.connectedComponents((whole > THRESHOLD).view("uint8"))[0] == 1 + 3
