import numpy as np
import pytest
import torch
from training.drawn import Pair, ground, mask_of, squares

from clickchange_training import shapes
from clickchange_training.errors import InputError
from clickchange_training.perturbation.weather import Weather
from clickchange_training.pretraining.pasting import grown
from clickchange_training.pretraining.synthesis import synthesise
from clickchange_training.source import Box

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def village():
    picture = ground(192, 0, 4)[0]
    picture[mask_of(192, squares(192, 16, 9), 16)] = (0.95, 0.2, 0.2, 0.5)
    return Pair(picture, picture, 1.0)


@pytest.fixture(scope="module")
def plain(village):
    """Pairs without weather: the whole mosaic, and its changes."""
    mosaic = synthesise([village], Weather(()), device=CPU)
    frame = Box(0, 0, *mosaic.shape[::-1])
    changed = sum(shapes.burn(click.outline, frame, 1) for click in mosaic.supervision.clicks) > 0.5
    return mosaic, mosaic.read(frame), changed


def roofs(date):
    return (date[0] > 0.7) & (date[1] < 0.35)


def test_the_outlines_are_where_houses_came_or_went_in_both_directions(plain):
    mosaic, patch, changed = plain
    before, after = roofs(patch.before), roofs(patch.after)
    gone, new = before & ~grown(after, 3), after & ~grown(before, 3)
    assert min(gone.sum(), new.sum()) > 1000
    assert grown(changed, 2)[gone | new].mean() > 0.9
    assert (before | after)[changed].mean() > 0.75
    assert mosaic.supervision.complete
    assert (mosaic.bands, mosaic.pixel_size) == (("red", "green", "blue", "nir"), 1.0)


def test_houses_and_seams_are_found_on_unchanged_ground_too(plain):
    _, patch, changed = plain
    far = ~grown(changed, 12)
    assert (roofs(patch.before) & roofs(patch.after) & far).sum() > 1000
    assert ((np.abs(patch.before - patch.after).mean(0) > 0.06) & far).sum() > 0.2 * changed.sum()


def test_a_second_time_sam2_is_not_asked_and_weather_moves_no_outline(village, plain, monkeypatch):
    monkeypatch.setattr("clickchange_training.labels.prompting.load_sam", lambda *_: pytest.fail("not cached"))
    assert synthesise([village], Weather(()), device=CPU).fingerprint == plain[0].fingerprint
    weathered = synthesise([village], Weather(), device=CPU)
    assert weathered.fingerprint != plain[0].fingerprint
    assert [click.x for click in weathered.supervision.clicks] == [click.x for click in plain[0].supervision.clicks]


def test_featureless_imagery_is_refused():
    with pytest.raises(InputError, match="No distinct thing"):
        synthesise([Pair(*[np.full((40, 40, 3), 0.4)] * 2, 1.0)], Weather(), device=CPU)
