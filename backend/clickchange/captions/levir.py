"""A folder laid out as LEVIR-CC is published: LevirCCcaptions.json, and images/train/A and B."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, Field

from clickchange.captions.records import Sentence, check_count, parsed, read_text
from clickchange.imagery.pair import open_pair
from clickchange.settings import Settings
from clickchange_training.captions.examples import Example
from clickchange_training.errors import InputError
from clickchange_training.source import Box

INDEX = "LevirCCcaptions.json"


class _Said(BaseModel):
    raw: Sentence


class _Entry(BaseModel):
    filename: str = Field(pattern=r"^[^/\\:]+$")  # a name, so that nothing outside the folder is read
    split: str
    sentences: list[_Said] = Field(min_length=1)


class _Index(BaseModel):
    images: list[_Entry]


@dataclass(frozen=True)
class Pictures:
    before: Path
    after: Path
    sentences: tuple[str, ...]


def find_index(folder: Path) -> Path | None:
    """The captions of the folder, or of the one that the archive wraps around the data."""
    return next((path for pattern in (INDEX, f"*/{INDEX}") for path in sorted(folder.glob(pattern))), None)


def read_index(index: Path) -> list[Pictures]:
    """The training split. The others are left for testing."""
    entries = parsed(_Index, read_text(index), str(index), "use the file as LEVIR-CC publishes it").images
    found = []
    for entry in entries:
        if entry.split == "train":
            before, after = (index.parent / "images" / "train" / date / entry.filename for date in "AB")
            if missing := [path for path in (before, after) if not path.is_file()]:
                raise InputError(f"{missing[0]} is missing, though {INDEX} lists it; unpack the whole data set.")
            found.append(Pictures(before, after, tuple(each.raw for each in entry.sentences)))
    check_count(len(found), index)
    return found


def open_pictures(pictures: Sequence[Pictures], settings: Settings, refusals: list[str]) -> Iterator[Example]:
    """One pair at a time, as `describe` would open it. Those that can't be used go to `refusals`."""
    for each in pictures:
        try:
            with open_pair(settings.model_copy(update={"before": each.before, "after": each.after})) as pair:
                yield Example(pair, Box(0, 0, *pair.shape[::-1]), each.sentences)
        except InputError as error:
            refusals.append(f"{each.after}: {error}")
    if len(refusals) == len(pictures):
        raise InputError(refusals[0])
