"""The gated detector, on a tiny encoder."""

import numpy as np
import pytest
import torch
from training.drawn import Pair, drawn_click, f1, found_by, ground, mask_of, squares

from clickchange_training import loop
from clickchange_training.learning import learn, train
from clickchange_training.method import Method
from clickchange_training.model import Model
from clickchange_training.networks.encoder import Encoder
from clickchange_training.networks.guide import Guide
from clickchange_training.perturbation.weather import Weather
from clickchange_training.runtime.predict import Predictor
from clickchange_training.source import Box
from clickchange_training.supervision import Click, Supervision

CPU = torch.device("cpu")
SIDE, SIZE = 256, 16
WHOLE = Box(0, 0, SIDE, SIDE)
CENTRES = squares(SIDE, SIZE, 12)
BUILT, FLOODED = CENTRES[:6], CENTRES[6:]


@pytest.fixture(scope="module")
def pair():
    before, after = ground(SIDE, 0)
    after[mask_of(SIDE, BUILT, SIZE)], after[mask_of(SIDE, FLOODED, SIZE)] = (0.9, 0.3, 0.25), (0.1, 0.2, 0.8)
    return Pair(before, after, 0.5)


@pytest.fixture(scope="module")
def supervision():
    named = [(place, name) for places, name in ((BUILT, "roof"), (FLOODED, "water")) for place in places[:4]]
    return Supervision(tuple(Click(*at, True, drawn_click(*at, SIZE).outline, "grass", name) for at, name in named))


@pytest.fixture(scope="module")
def method():
    torch.manual_seed(0)
    return Method("best", Encoder("test_vit", depth=6), weather=Weather(("haze", "noise")))


@pytest.fixture(scope="module")
def model(pair, supervision, method, tmp_path_factory):
    file = tmp_path_factory.mktemp("best") / "model.safetensors"
    learn(pair, supervision, method, steps=60, device="cpu").model.save(file)
    return Model.load(file)


def test_a_saved_model_finds_and_names_the_unclicked_changes(pair, model):
    assert model.card.quality == "best"
    assert f1(found_by(model, pair), mask_of(SIDE, CENTRES, SIZE)) > 0.85
    classes = Predictor(model, pair, "cpu")(pair.read(WHOLE), WHOLE).classes
    named = [[model.card.classes[index] for index in classes[:, y, x]] for x, y in BUILT[4:] + FLOODED[4:]]
    assert named == [["grass", "roof"]] * 2 + [["grass", "water"]] * 2


def test_the_window_does_not_alter_the_result(pair, model):
    predictor, part = Predictor(model, pair, "cpu"), Box(32, 64, 192, 160)
    whole, cut = (predictor(pair.read(box), box).probability for box in (WHOLE, part))
    inner = part.grown(-predictor.margin)
    np.testing.assert_allclose(cut[inner.within(part)], whole[inner.within(WHOLE)], atol=0.1)


def test_a_model_of_the_other_quality_is_not_built_on(pair, supervision, model):
    everything = Supervision(supervision.clicks, complete=True)
    learned = learn(pair, everything, start=model, steps=1, device="cpu")
    assert learned.model.card.quality == "fast"
    assert "began afresh" in learned.notes[0]


def test_a_correction_round_keeps_the_encoder_and_takes_new_classes(pair, model):
    clicks = tuple(Click(*at, True, drawn_click(*at, SIZE).outline, None, "house") for at in BUILT)
    better = learn(pair, Supervision(clicks), Method("best"), start=model, steps=2, device="cpu").model
    assert Encoder.in_model(better).digest == Encoder.in_model(model).digest
    assert (better.card.classes, better.card.transitions) == (("", "house"), ((0, 1),))


def test_the_seed_settles_the_model(pair, supervision, method):
    first, second = (learn(pair, supervision, method, steps=10, device="cpu").model.digest for _ in range(2))
    assert first == second


def test_a_stopped_training_goes_on_from_its_checkpoint(pair, supervision, method, monkeypatch):
    def steps_reported(stop_at):
        done = []

        def report(event):
            if event.stage == "Training":
                done.append(round(10 * event.fraction))
                if done[-1] == stop_at:
                    raise InterruptedError

        train(pair, supervision, CPU, method, steps=10, report=report)
        return done

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(InterruptedError):
        steps_reported(7)
    assert steps_reported(None) == [8, 9, 10]


def test_cached_features_serve_the_same_pixels_and_no_others(method):
    guide, calls = Guide(method.encoder, "fast", CPU), []
    cells = torch.rand(2, 3, 128, 128)
    first = guide(cells)
    with method.encoder.register_forward_hook(lambda module, inputs, output: calls.append(len(output))):
        assert torch.equal(guide(cells), first)
        cells[1, :, :20] = 0
        assert not torch.equal(guide(cells)[1], first[1])
    assert calls == [1]
