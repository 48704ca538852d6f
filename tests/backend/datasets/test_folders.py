import cv2
import numpy as np
import pytest
from backend.fields import blobs

from clickchange import InputError
from clickchange.datasets import folders, sheet
from clickchange.datasets.folders import open_dataset
from clickchange.datasets.layouts import find_examples
from clickchange.imagery.pair import open_pair
from clickchange.settings import Settings
from clickchange_training.source import Box

SIDE = 64
ROOF = np.s_[20:36, 10:40]


def save(path, picture):
    path.parent.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(path), picture[..., ::-1] if picture.ndim == 3 else picture)


def label(inside=255, outside=0):
    picture = np.full((SIDE, SIDE, *np.shape(inside)), outside, np.uint8)
    picture[ROOF] = inside
    return picture


def write_set(folder, names=("1", "2", "3"), dates=("A", "B"), labels=None):
    """Pairs of unlike brightness, each with one new bright roof."""
    for seed, name in enumerate(names):
        ground = (np.dstack([blobs((SIDE, SIDE), 3 * seed + k, 1.5) for k in range(3)]) * (50 + 20 * seed) + 20).round()
        save(folder / dates[0] / f"{name}.png", ground.astype(np.uint8))
        ground[ROOF] = 240
        save(folder / dates[1] / f"{name}.png", ground.astype(np.uint8))
        for place, picture in (labels or {"label": label()}).items():
            save(folder / place / f"{name}.png", picture)
    return folder


def touch(folder, *files):
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).touch()


def test_each_pair_reads_as_detect_would_read_it_under_its_own_outline(tmp_path, monkeypatch):
    monkeypatch.setattr(sheet, "OPEN_PAIRS", 1)
    with open_dataset(Settings(before=write_set(tmp_path))) as dataset:
        source, clicks = dataset.source, dataset.supervision.clicks
        assert (dataset.supervision.complete, len(clicks), source.pixel_size) == (True, 3, None)
        patches = [source.read(place) for place in source.places]
        for name in "123":
            with open_pair(Settings(before=tmp_path / f"A/{name}.png", after=tmp_path / f"B/{name}.png")) as pair:
                own = pair.read(Box(0, 0, SIDE, SIDE))
            assert source.bands == pair.bands
            assert sum(np.array_equal([own.before, own.after], [each.before, each.after]) for each in patches) == 1
        for scale in (1, 1.7, 8):
            whole = source.read(Box(-2, -2, int(200 / scale), int(200 / scale)), scale)
            assert whole.valid.sum() * scale**2 == pytest.approx(3 * SIDE**2, rel=0.1)
            assert not whole.after[:, ~whole.valid].any()
            for click in clicks:
                at = (..., int(click.y / scale) + 2, int(click.x / scale) + 2)
                assert (whole.after[at] - whole.before[at]).min() > 0.4


@pytest.mark.parametrize(
    ("pictures", "classes", "expected"),
    [
        ((label((0, 128, 0), 255), label((128, 0, 0), 255)), None, ("low vegetation", "building")),
        ((label(2), label(1)), "roof,grass", ("grass", "roof")),
        ((label((2, 2, 2)), label((1, 1, 1))), None, ("2", "1")),
    ],
)
def test_labels_for_each_date_give_classes(tmp_path, pictures, classes, expected):
    write_set(tmp_path, "1", ("im1", "im2"), dict(zip(("label1", "label2"), pictures, strict=True)))
    with open_dataset(Settings(before=tmp_path, classes=classes)) as dataset:
        assert [(click.class_from, click.class_to) for click in dataset.supervision.clicks] == [expected]


@pytest.mark.parametrize(
    "files",
    [
        "train/A/1.png train/B/1.png train/label/1.png val/A/2.png val/B/2.png val/label/2.png test/A/3.png",
        "SYSU/Train/time1/1.png SYSU/Train/time2/1.png SYSU/Train/label/1.png __MACOSX/SYSU/x",
        "t1/1.jpg t2/1.jpg mask/1.tif t1/._1.jpg t1/1.jpg.aux.xml t1/Thumbs.db",
        "A/train/1.bmp B/train/1.bmp OUT/train/1.bmp A/test/2.bmp",
        "Image1/1.png Image2/1.png label/1.png label1/1.png label2/1.png",
        "A/train_1.png B/train_1.png label/train_1.png A/test_2.png B/test_2.png label/test_2.png",
        "A/1.png B/1.png label/1.png A/2.png B/2.png label/2.png list/train.txt",
    ],
)
def test_only_the_training_pairs_of_the_usual_layouts_are_found(tmp_path, files):
    touch(tmp_path, *files.split())
    if "list/" in files:
        (tmp_path / "list/train.txt").write_text("1.png\r\n\r\n")
    (example,) = find_examples(tmp_path, classes=False)
    assert [example.before, example.after, *example.labels] == [tmp_path / file for file in files.split()[:3]]


def test_a_large_set_gives_a_seeded_draw_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "MOST_PAIRS", 1)
    write_set(tmp_path)

    def drawn(seed):
        with open_dataset(Settings(before=tmp_path, seed=seed)) as dataset:
            assert "1, drawn by --seed from its 3" in dataset.notes[0]
            return dataset.source.fingerprint

    assert drawn(0) == drawn(0) != drawn(1)


def test_a_blank_pair_is_left_out_and_unlabelled_ground_is_not_complete(tmp_path):
    write_set(tmp_path, "12", labels={"label": np.vstack([label(1)[:48], np.full((16, SIDE), 255, np.uint8)])})
    save(tmp_path / "B/2.png", np.zeros((SIDE, SIDE, 3), np.uint8))
    with open_dataset(Settings(before=tmp_path)) as dataset:
        ((ring,),) = dataset.supervision.complete_areas
        assert (dataset.supervision.complete, ring.max(axis=0).tolist()) == (False, [SIDE, 48])
        assert "Pairs left out: 1" in dataset.notes[-1]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda at: (at / "label/2.png").unlink(), "label lacks the picture 2"),
        (lambda at: save(at / "label/2.png", label()[:60]), r"2\.png has 64 x 60 pixels"),
        (lambda at: (at / "A/1.png").write_text("lost"), r"1\.png is damaged"),
        (lambda at: (at / "label").rename(at / "other"), "has no labels"),
        (lambda at: (at / "A").rename(at / "other"), "not laid out as a data set"),
        (lambda at: [save(at / f"label/{n}.png", label(0)) for n in "12"], "marks no change"),
    ],
)
def test_a_faulty_set_is_named(tmp_path, spoil, cause):
    spoil(write_set(tmp_path, "12"))
    with pytest.raises(InputError, match=cause), open_dataset(Settings(before=tmp_path)):
        pass


def test_colours_of_another_palette_are_refused(tmp_path):
    write_set(tmp_path, "1", ("im1", "im2"), {"label1": label((9, 99, 199), 255), "label2": label((0, 0, 255), 255)})
    with pytest.raises(InputError, match="colour 9, 99, 199"), open_dataset(Settings(before=tmp_path)):
        pass
