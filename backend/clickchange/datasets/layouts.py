"""Finds the training pictures in a folder that is laid out as public data sets are."""

import re
from dataclasses import dataclass
from pathlib import Path

from clickchange.imagery.files.folders import SUFFIXES
from clickchange_training.errors import InputError

# Folder names, in lower case and without separators.
_SECOND = ("im1", "im2")
_DATES = (
    ("a", "b"),
    _SECOND,
    ("t1", "t2"),
    ("time1", "time2"),
    ("image1", "image2"),
    ("img1", "img2"),
    ("before", "after"),
    ("pre", "post"),
)
_CHANGE = (("label",), ("labels",), ("mask",), ("masks",), ("out",), ("gt",), ("cdlabel",), ("changelabel",))
_CLASSES = (("label1", "label2"), ("labela", "labelb"), ("alabel", "blabel"))
_PICTURES = {*SUFFIXES, ".bmp"}
_DEEPEST = 4  # folders that an archive may have wrapped around the data
_HELD_OUT = re.compile(r"(val|valid|validation|test|testing)(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class Example:
    before: Path
    after: Path
    labels: tuple[Path, ...]


def find_examples(folder: Path, classes: bool) -> list[Example]:
    """All training pairs, by name. If `classes` are named, labels for each date are preferred to a mask of change."""
    if not folder.is_dir():
        cause = "is no data set's folder" if folder.exists() else "does not exist"
        raise InputError(f"{folder} {cause}; give BEFORE and AFTER, or a folder that holds A, B and label.")
    folders = [_subfolders(each).get("train", each) for each in _layout(folder, classes)]
    pictures = [_pictures(each) for each in folders]
    names = _for_training(folders[0].parent, {name for each in pictures for name in each})
    if not names:
        raise InputError(f"{folders[0]} holds no pictures to train on; check that the data set is unpacked.")
    for place, found in zip(folders, pictures, strict=True):
        if missing := [name for name in names if name not in found]:
            more = f" and {len(missing) - 1:,} more" if len(missing) > 1 else ""
            raise InputError(f"{place} lacks the picture {missing[0]}{more}; give every pair all its files, or none.")
    before, after, *labels = pictures
    return [Example(before[name], after[name], tuple(each[name] for each in labels)) for name in names]


def _layout(top: Path, classes: bool) -> list[Path]:
    """The folders of the earlier date, the later date and the labels."""
    folder = top
    for _ in range(_DEEPEST):
        inside = _subfolders(folder)
        if dates := next((names for names in _DATES if set(names) <= inside.keys()), None):
            choices = (*_CLASSES, *_CHANGE) if classes or dates == _SECOND else (*_CHANGE, *_CLASSES)
            labels = next((names for names in choices if set(names) <= inside.keys()), None)
            if labels is None:
                raise InputError(f"{folder} has no labels; put them in a folder label, or in label1 and label2.")
            return [inside[name] for name in (*dates, *labels)]
        name = "train" if len(inside) != 1 else next(iter(inside))
        if name not in inside or _HELD_OUT.match(name):
            break
        folder = inside[name]
    raise InputError(
        f"{top} is not laid out as a data set; it or its folder train must hold A, B and label, "
        "or im1, im2, label1 and label2."
    )


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))
    except OSError as error:
        raise InputError(f"The folder {folder} can't be read ({error.strerror}); check its permissions.") from error


def _subfolders(folder: Path) -> dict[str, Path]:
    folders = (path for path in _entries(folder) if path.suffix.lower() not in _PICTURES and path.is_dir())
    return {re.sub(r"[\W_]", "", path.name.lower()): path for path in folders}


def _pictures(folder: Path) -> dict[str, Path]:
    """By name without the extension, in which a label often differs from its pictures."""
    found: dict[str, Path] = {}
    for path in _entries(folder):
        if path.suffix.lower() in _PICTURES and found.setdefault(path.stem, path) != path:
            raise InputError(f"{folder} holds both {found[path.stem].name} and {path.name}; remove one of the two.")
    return found


def _for_training(folder: Path, names: set[str]) -> list[str]:
    """Where the splits share a folder, a list or the names tell which pictures are for training."""
    for listing in filter(Path.is_file, (folder / "list" / "train.txt", folder / "train.txt")):
        lines = listing.read_text(encoding="utf-8-sig", errors="replace").splitlines()
        entries = (line.strip() for line in lines if line.strip())
        listed = (Path(entry if Path(entry).stem in names else entry.split()[0]) for entry in entries)
        return sorted({path.stem if path.suffix.lower() in _PICTURES else path.name for path in listed})
    mixed = any(name.lower().startswith("train") for name in names)
    return sorted(name for name in names if not (mixed and _HELD_OUT.match(name)))
