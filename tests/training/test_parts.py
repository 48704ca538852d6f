import numpy as np
import pytest
import torch

from clickchange_training.devices import choose_device
from clickchange_training.fitting.loss import certainty, change_loss
from clickchange_training.runtime.separation import separated_whole


def test_certainty_is_the_papers_weight():
    labels = torch.tensor([[[0.0, 1.0], [0.5, 0.75]]])
    mean_entropy = (1 + 0.811278) / 4
    assert certainty(labels).flatten().tolist() == pytest.approx([(1 - mean_entropy) * w for w in (1, 1, 0, 0.25)])


def test_an_unsure_pixel_teaches_nothing():
    logits = torch.zeros(1, 1, 3, requires_grad=True)
    change_loss(logits, torch.tensor([[[0.0, 0.5, 1.0]]]), torch.ones(1, 1, 3)).backward()
    assert logits.grad.flatten().sign().tolist() == [1, 0, -1]


def test_only_a_dip_between_neighbours_becomes_a_gap():
    logits = np.full((20, 30), -5, "float32")
    logits[5:15, 4:26], logits[5:15, 14:16] = 5, 2
    logits[9:11, 8:10] = 2  # a dip inside one object makes no hole
    apart = separated_whole(logits, 3) > 0
    assert not apart[:, 14:16].any()
    assert apart.sum() == 200


def test_a_gpu_that_fails_gives_way_to_the_cpu():
    missing = "cuda" if torch.backends.mps.is_available() else "mps"
    device, notes = choose_device(missing)
    assert device.type == "cpu"
    assert f"The {missing} device failed" in notes[0]
