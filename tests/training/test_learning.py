"""Real SAM2 and real training on small drawn scenes."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch
from training.drawn import Pair, drawn_click, f1, found_by, ground, mask_of, squares

from clickchange_training.errors import InputError
from clickchange_training.fitting import stages
from clickchange_training.fitting.recipe import Recipe
from clickchange_training.learning import learn, train
from clickchange_training.model import Model
from clickchange_training.runtime.cpu import CpuNetwork
from clickchange_training.runtime.eager import TorchNetwork
from clickchange_training.source import Box
from clickchange_training.supervision import Click, Supervision

CPU = torch.device("cpu")
SIDE, SIZE = 384, 16
WHOLE = Box(0, 0, SIDE, SIDE)
CENTRES = squares(SIDE, SIZE, 22)
NEW, OLD, PALE = CENTRES[:12], CENTRES[12:17], CENTRES[17:]


@pytest.fixture(scope="module")
def roofs():
    """New red roofs, old ones, and new paler ones."""
    before, after = ground(SIDE, 0)
    after[mask_of(SIDE, NEW + OLD, SIZE)] = before[mask_of(SIDE, OLD, SIZE)] = (0.9, 0.3, 0.25)
    after[mask_of(SIDE, PALE, SIZE)] = (0.9, 0.55, 0.45)
    return Pair(before, after, 0.5)


@pytest.fixture(scope="module")
def three_clicks():
    return tuple(Click(x + 3, y - 2) for x, y in NEW[:3])


@pytest.fixture(scope="module")
def learned(roofs, three_clicks):
    return learn(roofs, Supervision(three_clicks), steps=120, device="cpu")


def test_three_clicks_find_the_unclicked_objects_but_not_the_old_ones(roofs, learned):
    found = found_by(learned.model, roofs)
    assert found[mask_of(SIDE, NEW[3:], SIZE)].mean() > 0.75
    assert found[mask_of(SIDE, OLD, SIZE)].mean() < 0.05
    assert found[~mask_of(SIDE, CENTRES, SIZE + 4)].mean() < 0.002
    assert "more would help" in learned.notes[0]


def test_one_click_finds_the_unclicked_objects(roofs, three_clicks):
    found = found_by(learn(roofs, Supervision(three_clicks[:1]), steps=60, device="cpu").model, roofs)
    assert found[mask_of(SIDE, NEW[1:], SIZE)].mean() > 0.75
    assert found[~mask_of(SIDE, CENTRES, SIZE + 6)].mean() < 0.01


def test_a_slip_among_good_clicks_is_not_learned_from(roofs):
    clicks = (*(drawn_click(x, y, SIZE) for x, y in NEW), Click(*OLD[0]))
    assert train(roofs, Supervision(clicks), CPU, recipe=Recipe(1, refreshes=0)).strays == 1


def test_an_identical_pair_has_no_change(roofs, learned):
    assert not found_by(learned.model, Pair(roofs.dates[1], roofs.dates[1], 0.5)).any()


def test_a_correction_round_learns_from_rejections(roofs, three_clicks, learned):
    rejections = tuple(drawn_click(x, y, SIZE, change=False) for x, y in PALE[:2])
    better = learn(roofs, Supervision(three_clicks + rejections), start=learned.model, steps=80, device="cpu")
    untouched = mask_of(SIDE, PALE[2:], SIZE)
    assert found_by(learned.model, roofs)[untouched].mean() > 0.5
    found = found_by(better.model, roofs)
    assert found[untouched].mean() < 0.2
    assert found[mask_of(SIDE, NEW[3:], SIZE)].mean() > 0.7


def test_suggestions_are_apart_from_each_other_and_from_the_clicks(three_clicks, learned):
    places = [np.array(place[:2]) for place in learned.suggestions]
    assert len(places) == 10
    assert min(np.linalg.norm(a - b) for a, b in itertools.combinations(places, 2)) > SIZE / 2
    assert not any(mask_of(SIDE, NEW[:3], SIZE - 2)[int(y), int(x)] for x, y in places)


def test_one_huge_change_is_found_from_one_band():
    before, after = ground(256, 1, bands=4)
    flooded = np.add.outer(np.arange(256), 30 * np.sin(np.arange(256) / 25)) < 175
    after[flooded] *= (0.8, 0.8, 1.0, 0.15)
    pair = Pair(before, after, 10)
    clicks = tuple(Click(x, y) for x, y in [(40, 30), (200, 50), (120, 100), (30, 120), (220, 110)])
    assert flooded.mean() > 0.6
    assert f1(found_by(learn(pair, Supervision(clicks), steps=120, device="cpu").model, pair), flooded) > 0.95


def test_tiny_objects():
    centres = squares(256, 4, 40)
    before, after = ground(256, 2)
    after[mask_of(256, centres, 4)] = (1, 1, 0.95)
    pair = Pair(before, after, 10)
    model = learn(pair, Supervision(tuple(Click(*each) for each in centres[:6])), steps=80, device="cpu").model
    found = found_by(model, pair)
    assert np.mean([found[y, x] for x, y in centres[6:]]) > 0.8
    assert found[~mask_of(256, centres, 10)].mean() < 0.005


def test_unclicked_ground_is_unknown_unless_it_is_complete(roofs):
    clicks = tuple(drawn_click(x, y, SIZE) for x, y in NEW[:4])
    left = drawn_click(0, SIDE / 2, SIDE).outline
    trained = train(roofs, Supervision(clicks, complete_areas=(left,)), CPU, recipe=Recipe(100, refreshes=0))
    sample, labels = trained.sample, trained.fitted.labels[-1]
    new = mask_of(SIDE, NEW[4:], SIZE - 4)
    unclicked = torch.tensor(np.stack([new[box.within(WHOLE)] for box in sample.boxes]))
    assert labels[unclicked & (sample.complete > 0)].max() == 0
    assert labels[unclicked & (sample.complete == 0)].mean() > 0.5


def test_a_seed_fixes_the_weights(roofs, three_clicks):
    def weights(seed):
        trained = train(roofs, Supervision(three_clicks), CPU, recipe=Recipe(3, refreshes=0), seed=seed)
        return trained.detector.head.change.weight

    first = weights(1)
    assert torch.equal(first, weights(1))
    assert not torch.equal(first, weights(2))


def test_rejections_alone_are_refused(roofs):
    with pytest.raises(InputError, match="at least one"):
        learn(roofs, Supervision((Click(5, 5, False),)))


def test_a_saved_model_in_int8_agrees_with_torch(roofs, learned, tmp_path):
    learned.model.save(tmp_path / "model.safetensors")
    model = Model.load(tmp_path / "model.safetensors")
    patch = roofs.read(WHOLE)
    dates = np.stack([patch.before, patch.after])
    networks = CpuNetwork(model), TorchNetwork(model, roofs, CPU)
    assert f1(*(network(dates, WHOLE)["change"] > 0 for network in networks)) > 0.97


def test_detection_halves_a_window_that_runs_out_of_memory(roofs, learned):
    patch = roofs.read(WHOLE)
    dates = np.stack([patch.before, patch.after])
    network = TorchNetwork(learned.model, roofs, CPU)
    whole = network(dates, WHOLE)["change"]

    def small_memory(module, inputs):
        if inputs[0].shape[2] > 300:
            raise torch.OutOfMemoryError

    network._detector.register_forward_pre_hook(small_memory)
    np.testing.assert_allclose(network(dates, WHOLE)["change"], whole, atol=0.3)


def test_training_lowers_a_batch_that_runs_out_of_memory(roofs, three_clicks, monkeypatch):
    sizes, loss = [], stages.change_loss

    def small_memory(logits, *rest):
        sizes.append(len(logits))
        if len(logits) > 12:
            raise torch.OutOfMemoryError
        return loss(logits, *rest)

    monkeypatch.setattr(stages, "change_loss", small_memory)
    monkeypatch.setitem(stages.BATCH_SIZES, "cpu", 4)
    train(roofs, Supervision(three_clicks), CPU, recipe=Recipe(2, refreshes=0))
    assert sizes == [48, 24, 12, 12]


def test_given_outlines_are_of_the_same_kind_as_the_clicks_that_they_came_from(roofs, three_clicks):
    quick = Recipe(1, refreshes=0)
    clicked = train(roofs, Supervision(three_clicks), CPU, recipe=quick)
    given = tuple(replace(found.click, outline=found.outline.shape) for found in clicked.objects)
    outlined = train(roofs, Supervision(given), CPU, recipe=quick)
    assert outlined.kind == clicked.kind
    assert outlined.kind.one_way
