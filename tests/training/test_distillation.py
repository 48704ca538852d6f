from copy import deepcopy

import numpy as np
import pytest
import torch
from training.drawn import Pair, ground

from clickchange_training import distillation
from clickchange_training.distillation import distill, features_of
from clickchange_training.errors import InputError
from clickchange_training.networks.encoder import Encoder
from clickchange_training.perturbation.weather import Weather
from clickchange_training.source import Box

CPU, HAZE = torch.device("cpu"), Weather(("haze",))
SOURCE = Pair(*ground(256, 0), 1.5)


@pytest.fixture
def encoder():
    torch.manual_seed(0)
    return Encoder("test_vit", depth=2)


def test_features_of_unseen_ground_move_less_under_haze(encoder, monkeypatch):
    monkeypatch.setattr(distillation, "LEARNING_RATE", 3e-3)
    unseen, boxes = Pair(*ground(128, 1), 1.5), [Box(0, 0, 128, 128)] * 4
    clean = torch.from_numpy(np.stack([unseen.read(box).after for box in boxes]))
    hazy, wanted = HAZE(clean, unseen, boxes, 1), features_of(encoder, clean)
    before = (features_of(encoder, hazy) - wanted).square().mean()
    student = distill(encoder, [SOURCE], HAZE, steps=30, device=CPU)
    assert (features_of(student, hazy) - wanted).square().mean() < 0.7 * before
    assert not any(parameter.requires_grad for parameter in student.parameters())


def test_a_collapsed_student_is_not_kept(encoder, monkeypatch):
    def towards_a_constant(student, batch):
        return student(batch[0]).var((0, 2, 3)).mean()

    published = encoder.digest
    monkeypatch.setattr(distillation, "_error", towards_a_constant)
    monkeypatch.setattr(distillation, "LEARNING_RATE", 1)
    assert distill(encoder, [SOURCE], Weather(("noise",)), steps=10, device=CPU).digest == published


def test_an_interrupted_distillation_goes_on_where_it_stopped(encoder, monkeypatch):
    monkeypatch.setattr("clickchange_training.loop.CHECKPOINT_SECONDS", 0)

    def steps_taken(stop=None, weather=HAZE):
        taken = []

        def watch(event):
            if event.stage == "Distilling":
                taken.append(round(5 * event.fraction))
                if taken[-1] == stop:
                    raise KeyboardInterrupt

        assert distill(deepcopy(encoder), [SOURCE], weather, steps=5, device=CPU, report=watch).digest != encoder.digest
        return taken

    with pytest.raises(KeyboardInterrupt):
        steps_taken(stop=3)
    assert steps_taken(weather=Weather(("blur",))) == [1, 2, 3, 4, 5]
    assert steps_taken() == [4, 5]


def test_the_seed_decides_and_no_weather_teaches_nothing(encoder):
    digests = [distill(deepcopy(encoder), [SOURCE], HAZE, steps=2, device=CPU, seed=s).digest for s in (1, 1, 2)]
    assert digests[0] == digests[1] != digests[2]
    assert distill(deepcopy(encoder), [SOURCE], Weather(()), device=CPU).digest == encoder.digest


def test_imagery_with_no_ground_is_refused(encoder):
    empty = Pair(*ground(128, 0), 1.5)
    empty.read = lambda box, scale: SOURCE.read(Box(-500, 0, box.width, box.height))
    with pytest.raises(InputError, match="nodata"):
        distill(encoder, [empty], HAZE, device=CPU)
