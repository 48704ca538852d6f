"""A scene's captions.jsonl: a line for each square of pixels."""

from pathlib import Path

from pydantic import BaseModel, Field

from clickchange.captions.records import Sentence, check_count, parsed, read_text
from clickchange.imagery.pair import AlignedPair
from clickchange_training.captions.examples import Example
from clickchange_training.errors import InputError
from clickchange_training.source import Box

_LINE = '{"row": 0, "col": 256, "size": 256, "captions": ["a road was built"]}'


class Line(BaseModel):
    row: int = Field(ge=0)
    col: int = Field(ge=0)
    size: int = Field(ge=16)
    captions: tuple[Sentence, ...] = Field(min_length=1)


def read_windows(path: Path) -> dict[Box, tuple[str, ...]]:
    """The sentences of each window, in pixels of AFTER's file. Lines on the same window add up."""
    windows: dict[Box, tuple[str, ...]] = {}
    for number, text in enumerate(read_text(path).split("\n"), 1):
        if text.strip():
            line = parsed(Line, text, f"Line {number} of {path}", f"write each line like {_LINE}")
            box = Box(line.col, line.row, line.size, line.size)
            windows[box] = (*windows.get(box, ()), *line.captions)
    check_count(len(windows), path)
    return windows


def on_pair(windows: dict[Box, tuple[str, ...]], pair: AlignedPair, path: Path) -> list[Example]:
    """The same windows on the pair's grid, which holds only the ground that both dates cover."""
    to_pair = ~pair.transform @ pair.later_place.grid.transform
    examples = []
    for box, sentences in windows.items():
        x, y = to_pair @ (box.x + box.width / 2, box.y + box.height / 2)
        if not Box(0, 0, *pair.shape[::-1]).holds(x, y):
            raise InputError(
                f"The window at row {box.y}, col {box.x} of {path} lies off the ground that both dates cover; "
                "remove it, or check that the captions belong to this pair."
            )
        examples.append(Example(pair, Box.around(x, y, round(box.width * abs(to_pair.determinant) ** 0.5)), sentences))
    return examples
