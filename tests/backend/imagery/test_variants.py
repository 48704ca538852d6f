"""An ordinary variant of a pair gives the clean pair's pixels."""

import numpy as np
import pytest
from backend.imagery.rasters import SIZE, difference, whole
from backend.imagery.variants import CLOSE, EXACT, RESAMPLED
from rasterio.warp import Resampling, reproject

from clickchange.synthetic.scene import CRS, TRANSFORM
from clickchange_training.source import Patch


def on_clean_grid(pair):
    patch = whole(pair)
    layers = np.where(patch.valid, np.vstack([patch.before, patch.after]), np.nan)
    out = np.full((len(layers), SIZE, SIZE), np.nan, "float32")
    grids = {"src_transform": pair.transform, "src_crs": pair.crs, "dst_transform": TRANSFORM, "dst_crs": CRS}
    reproject(layers, out, resampling=Resampling.cubic, dst_nodata=np.nan, **grids)
    return Patch(out[:3], out[3:], np.isfinite(out).all(axis=0))


@pytest.mark.parametrize("name", EXACT)
def test_the_same_values_saved_otherwise_read_the_same(scene, clean, name):
    with scene.open(**EXACT[name](scene)) as pair:
        patch = whole(pair)
    assert pair.bands == ("red", "green", "blue")
    assert pair.transform.almost_equals(TRANSFORM) and pair.shape == (SIZE, SIZE)
    assert patch.valid.all()
    assert difference(patch, clean) < 0.002


@pytest.mark.parametrize("name", CLOSE | RESAMPLED)
def test_the_same_ground_reads_nearly_the_same(scene, clean, name):
    with scene.open(**(CLOSE | RESAMPLED)[name](scene)) as pair:
        patch = on_clean_grid(pair)
    assert patch.valid.mean() > 0.9
    assert difference(patch, clean) < 0.03
    assert (pair.shift is not None) == ("shifted" in name)


def test_these_tolerances_would_not_pass_an_error_of_one_pixel(clean):
    moved = Patch(np.roll(clean.before, 1, axis=2), clean.after, clean.valid)
    assert difference(moved, clean) > 0.05


@pytest.mark.parametrize("name", [name for name in RESAMPLED if name.startswith("after")])
def test_pixel_size_is_in_metres_on_the_ground(scene, name):
    with scene.open(**RESAMPLED[name](scene)) as pair:
        assert whole(pair).valid.sum() * pair.pixel_size**2 == pytest.approx((SIZE * 0.5) ** 2, rel=0.06)
