"""Misregistration is corrected, and normalisation holds, even when most of the scene changed."""

import numpy as np
import pytest
from backend.imagery.rasters import SIZE, difference, whole
from backend.imagery.variants import displaced

from clickchange.imagery.shifts import fit_shift

ROWS, COLUMNS = np.indices((SIZE, SIZE)) / SIZE
FLOOD = ROWS + 0.05 * np.sin(12 * COLUMNS) > 0.27


def flooded(bands, colour=(18, 30, 42)):
    water = np.array(colour)[:, None, None] + np.random.default_rng(0).normal(0, 2, bands.shape)
    return np.where(FLOOD, water, bands).astype("uint8")


@pytest.mark.parametrize("shift", [(2, 0), (-5, 0), (11, -17), (30, 0), (-21, 21), (-30, -30)])
def test_a_constant_shift_is_taken_out_and_reported(scene, clean, shift):
    with scene.open(**scene.write("before", displaced(scene.before, *shift))) as pair:
        patch = whole(pair)
    assert pair.shift.offset == shift and pair.shift.centres is None
    assert patch.valid.sum() == (SIZE - abs(shift[0])) * (SIZE - abs(shift[1]))
    assert difference(patch, clean) < 0.02
    assert any(f"{abs(shift[0])} px {'left' if shift[0] > 0 else 'right'}" in note for note in pair.notes)


@pytest.mark.parametrize(
    "field",
    [(10 * (ROWS - 0.5), -10 * (COLUMNS - 0.5)), (14 + 12 * COLUMNS**2, 3 + 4 * np.sin(3 * ROWS))],
    ids=["turned", "bent"],
)
def test_a_varying_shift_is_taken_out_and_reported(scene, clean, field):
    with scene.open(**scene.write("before", displaced(scene.before, *field))) as pair:
        assert difference(whole(pair), clean) < 0.05  # as for an error of under one pixel
    assert any("varying" in note for note in pair.notes)


def test_an_aligned_pair_is_left_alone(scene):
    pair = scene.open()
    assert pair.shift is None and not pair.notes


def test_unrelated_images_are_left_alone(scene):
    assert scene.open(**scene.write("before", scene.before[:, ::-1, ::-1])).shift is None


def test_a_flood_over_most_of_the_scene_moves_nothing_and_leaves_dry_land_as_it_was(scene, clean):
    assert FLOOD.mean() > 0.7
    with scene.open(**scene.write("after", flooded(scene.after))) as pair:
        patch = whole(pair)
    assert pair.shift is None and patch.valid.all()
    assert difference(patch, clean, ~FLOOD) < 0.05
    assert np.abs(patch.after - patch.before)[:, FLOOD].mean() > 0.4


def test_snow_over_most_of_the_scene_leaves_the_rest_alike_on_both_dates(scene):
    patch = scene.read(**scene.write("before", flooded(scene.after, (235, 235, 240))))
    assert np.abs(patch.after - patch.before)[:, ~FLOOD].mean() < 0.02
    assert patch.after[:, ~FLOOD].std() > 0.12


def test_the_shift_is_found_on_the_little_that_a_flood_leaves(scene):
    settings = scene.write("after", flooded(scene.after)) | scene.write("before", displaced(scene.before, 7, 4))
    assert scene.open(**settings).shift.offset == (7, 4)


def test_the_same_image_twice_shows_no_difference(scene):
    patch = scene.read(**scene.write("before", scene.after * np.float32([0.5, 2, 3])[:, None, None] + 40))
    assert np.abs(patch.before - patch.after).max() < 0.01


def test_ordinary_ground_spans_about_0_to_1(clean):
    for date in (clean.before, clean.after):
        low, high = np.percentile(date, (2, 98), axis=(1, 2))
        assert (abs(low) < 0.2).all() and (abs(high - 1) < 0.2).all()


def test_a_field_is_fitted_through_outliers_and_scatter_is_not_taken_for_one():
    rng = np.random.default_rng(0)
    places = rng.uniform(0, 10_000, (60, 2))
    truth = 12 * np.sin(places / 2500)
    measured = truth + rng.normal(0, 0.3, truth.shape)
    measured[:10] = rng.uniform(-30, 30, (10, 2))
    assert np.abs(fit_shift(places, measured, 10_000, 1)(places) - truth).mean() < 0.5
    assert np.abs(fit_shift(places / 2, measured, 10_000, 1)(places)).max() < 20  # far from every measurement
    assert fit_shift(places, rng.normal(0, 2, truth.shape), 10_000, 1) is None
