import numpy as np
import torch

from clickchange_training.fitting.loss import class_loss
from clickchange_training.fitting.painting import UNKNOWN
from clickchange_training.supervision import Click
from clickchange_training.transitions import clicked_transitions, likeliest


def clicks(*pairs):
    return [Click(0, 0, True, None, *pair) for pair in pairs]


def test_half_named_clicks_add_only_what_whole_ones_lack():
    assert clicked_transitions(clicks((None, None))) == ((), ())
    assert clicked_transitions(clicks(("a", "b"), (None, "b"), ("a", None), (None, None))) == (("a", "b"), ((0, 1),))
    assert clicked_transitions(clicks(("a", "b"), (None, "a"))) == (("", "a", "b"), ((0, 1), (1, 2)))


def test_only_a_clicked_transition_is_named():
    logits = np.array([[9, 0, 1], [9, 2, 0]], "float32")[..., None, None]  # both dates look like the first class
    assert likeliest(logits, ("a", "b", "c"), ((0, 1), (2, 0), (1, 2)), (4, 4))[:, 0, 0].tolist() == [0, 1]


def test_the_dates_are_tied_only_where_nothing_changed():
    differing = 9 * torch.eye(2).view(1, 2, 2, 1, 1).expand(-1, -1, -1, 8, 8)
    unknown, ones = torch.full((1, 2, 8, 8), UNKNOWN), torch.ones(1, 8, 8)
    assert class_loss(differing, unknown, ones) > 0.9
    assert class_loss(differing, unknown, 0 * ones) == 0
    assert class_loss(differing.abs().amax(1, keepdim=True).expand_as(differing), unknown, ones) < 0.01
