import numpy as np
import pytest
import torch
from training.drawn import Pair, ground, mask_of, squares

from clickchange_training.errors import InputError
from clickchange_training.perturbation.editing import same_ground
from clickchange_training.perturbation.kinds import KINDS, kinds_named
from clickchange_training.perturbation.relighting import cast_shadows
from clickchange_training.perturbation.weather import Weather
from clickchange_training.source import Box

BOX = Box(0, 0, 128, 128)
ROOFS = mask_of(128, squares(128, 16, 4), 16)


def village(bands=3, pixel_size=0.5):
    picture = ground(128, 0, 4)[0]
    picture[np.roll(ROOFS, (4, 4), (0, 1))] = 0.05
    picture[ROOFS] = (0.8, 0.8, 0.85, 0.6)
    source = Pair(*[picture[..., np.arange(max(bands, 2)) % 4]] * 2, pixel_size)
    source.bands = ("red", "green", "blue", "nir", "swir1", "7")[:bands]
    source.rgb = (0, 1, 2) if bands > 2 else (0, 0, 0)
    return source


def perturbed(weather, source, count=8, box=BOX):
    torch.manual_seed(0)
    clean = torch.from_numpy(source.read(box).after[: len(source.bands)]).repeat(count, 1, 1, 1)
    return clean, weather(clean, source, [box] * count, 1)


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_changes_the_look_and_leaves_the_houses(kind):
    clean, result = perturbed(Weather((kind,)), village())
    assert (result - clean).abs().amax((1, 2, 3)).median() > 0.04
    assert not torch.equal(result[0], result[1])
    for picture in result.mean(1):
        assert picture[ROOFS].mean() > picture[~ROOFS].mean() + 0.08
    if kind != "relight":  # new shadows are new edges
        assert sum(same_ground(*pair) for pair in zip(clean, result, strict=True)) >= 6


@pytest.mark.parametrize(("bands", "pixel_size"), [(1, None), (4, 10), (6, 0.05)])
def test_any_imagery_is_taken_and_nodata_stays_zero(bands, pixel_size):
    clean, result = perturbed(Weather(), village(bands, pixel_size), 40, Box(-10, 0, 72, 40))
    assert result.shape == clean.shape
    assert result.isfinite().all()
    assert not result[..., :10].any()
    assert (result != clean).any(dim=(2, 3)).float().mean() > 0.9


def test_the_seed_decides_and_no_kinds_change_nothing():
    assert torch.equal(perturbed(Weather(), village())[1], perturbed(Weather(), village())[1])
    assert torch.equal(*perturbed(Weather(()), village()))


def test_clouds_are_sized_on_the_ground():
    def unevenness(pixel_size):
        source = Pair(*[np.full((128, 128, 3), 0.3)] * 2, pixel_size)
        return perturbed(Weather(("cloud",)), source)[1].diff().abs().mean()

    assert unevenness(4) > 3 * unevenness(0.5)


@pytest.mark.parametrize(("azimuth", "elevation", "step"), [(0, 45, (1, 0)), (90, 20, (0, -1)), (180, 70, (-1, 0))])
def test_a_shadow_falls_away_from_the_sun_as_far_as_geometry_says(azimuth, elevation, step):
    surface = torch.zeros(1, 1, 96, 96)
    surface[..., 44:52, 44:52] = 12
    angles = (torch.tensor(float(degrees)).deg2rad().view(1, 1, 1, 1) for degrees in (azimuth, elevation))
    shadow = np.argwhere(cast_shadows(surface, *angles)[0, 0].numpy() > 0.5)
    length = 12 / np.tan(np.radians(elevation))
    assert len(shadow) / 8 == pytest.approx(length, abs=1.5)
    assert shadow.mean(0) - 47.5 == pytest.approx(np.array(step) * (4 + length / 2), abs=1)


def test_a_tower_outside_the_window_shades_it_and_a_gap_in_the_surface_does_not():
    class Surface:
        def __init__(self, beside):
            self.beside = beside

        def heights(self, source, box, scale):
            metres = np.full((box.height, box.width), self.beside, np.float32)
            metres[BOX.grown(4).within(box)] = 300
            return metres

    flat = Pair(*[np.full((128, 128, 3), 0.5)] * 2, 1)
    assert (perturbed(Weather(("relight",), Surface(340)), flat)[1].amin((1, 2, 3)) < 0.4).all()
    assert torch.allclose(*perturbed(Weather(("relight",), Surface(np.nan)), flat), atol=0.01)


def test_without_a_surface_houses_cast_shadows_and_a_bare_field_none():
    clean, result = perturbed(Weather(("relight",)), village())
    assert (result < clean - 0.1).float().mean() > 0.005
    assert torch.allclose(*perturbed(Weather(("relight",)), Pair(*[np.full((128, 128, 3), 0.5)] * 2, 1)), atol=0.01)


def test_names_are_read_as_users_type_them():
    assert kinds_named(["Haze", " cloud_shadow", "haze", ""]) == ("cloud-shadow", "haze")
    assert kinds_named(["none"]) == ()
    for wrong in (["hail"], ["none", "haze"], [""]):
        with pytest.raises(InputError, match="choose from season"):
            kinds_named(wrong)
