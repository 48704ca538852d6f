"""Decodes the tiles of JPEG-compressed colour GeoTIFFs with OpenCV.

OpenCV ships libjpeg-turbo, which is several times as fast as the libjpeg in rasterio's wheels, and decoding is most
of the cost of reading an orthophoto.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from rasterio import DatasetReader

from clickchange.imagery.files.datasets import damaged, open_dataset
from clickchange.imagery.files.mosaics import Piece
from clickchange_training.source import Box

CACHE_BYTES = 96 << 20
MOST_FILES = 256  # each is opened to see how it is stored; a larger mosaic is left to GDAL
_END_OF_IMAGE = b"\xff\xd9"


@dataclass(frozen=True)
class _Member:
    """A file whose top left corner lies at `x`, `y` of the mosaic, and of which `shown` is used."""

    path: Path
    x: int
    y: int
    shown: Box
    side: int
    tables: bytes  # the header that its tiles share


def _member(dataset: DatasetReader, x: int, y: int, shown: Box) -> _Member | None:
    rows, columns = dataset.block_shapes[0]
    stored = dataset.driver, dataset.dtypes, dataset.tags(ns="IMAGE_STRUCTURE").get("COMPRESSION"), rows
    if stored != ("GTiff", ("uint8",) * 3, "YCbCr JPEG", columns) or dataset.nodata:
        return None
    tables = bytes.fromhex(dataset.get_tag_item("JPEGTABLES", "TIFF", bidx=1) or "ffd8ffd9")
    return _Member(Path(dataset.name), x, y, shown.clipped(Box(x, y, dataset.width, dataset.height)), rows, tables)


class JpegMosaic:
    """One such file, or a VRT that only puts such files side by side."""

    def __init__(self, members: list[_Member]) -> None:
        self._members = members
        self._turn = threading.Lock()
        self._header = lru_cache(16)(lambda path: open_dataset(str(path), path))
        self._tile = lru_cache(CACHE_BYTES // (3 * max(member.side for member in members) ** 2))(self._decode)

    @classmethod
    def of(cls, dataset: DatasetReader, pieces: list[list[Piece]]) -> "JpegMosaic | None":
        """None if the dataset is stored in any other way."""
        if not pieces:
            member = _member(dataset, 0, 0, Box(0, 0, dataset.width, dataset.height))
            return cls([member]) if member and member.path.is_file() else None
        if pieces != [pieces[0]] * 3 or len(pieces[0]) > MOST_FILES or dataset.nodata or dataset.dtypes[0] != "uint8":
            return None
        members = []
        for piece in pieces[0]:
            source, target, path = piece.source, piece.target, Path(piece.location)
            if not (piece.plain and source and source[2:] == target[2:] and path.is_file()):
                return None
            if any(value % 1 for value in (*source, *target)):
                return None
            with open_dataset(piece.location, path) as file:
                member = _member(file, int(target[0] - source[0]), int(target[1] - source[1]), Box(*map(int, target)))
            if member is None:
                return None
            members.append(member)
        return cls(members)

    def read(self, numbers: Sequence[int], box: Box) -> NDArray[np.uint8]:
        values = np.zeros((len(numbers), box.height, box.width), np.uint8)
        for index, member in enumerate(self._members):
            part, side = box.clipped(member.shown), member.side
            if part.empty:
                continue
            for row in range((part.y - member.y) // side, (part.bottom - 1 - member.y) // side + 1):
                for column in range((part.x - member.x) // side, (part.right - 1 - member.x) // side + 1):
                    tile = Box(member.x + column * side, member.y + row * side, side, side)
                    shared, planes = part.clipped(tile), self._tile(index, column, row)
                    inside, outside = shared.within(tile), shared.within(box)
                    for plane, number in zip(values, numbers, strict=True):
                        plane[outside] = planes[number - 1][inside]
        return values

    def _decode(self, index: int, column: int, row: int) -> Sequence[NDArray[Any]]:
        member = self._members[index]
        with self._turn:
            header = self._header(member.path)
            start, size = (header.get_tag_item(f"BLOCK_{n}_{column}_{row}", "TIFF", bidx=1) for n in ("OFFSET", "SIZE"))
        if start is None:  # a tile that a sparse file leaves out
            return list(np.zeros((3, member.side, member.side), np.uint8))
        with member.path.open("rb") as file:
            file.seek(int(start))
            stream = member.tables[:-2] + file.read(int(size))[2:]  # one picture: drop the markers between the two
        image = (
            cv2.imdecode(np.frombuffer(stream, np.uint8), cv2.IMREAD_COLOR) if _END_OF_IMAGE in stream[-8:] else None
        )
        if image is None:
            raise damaged(member.path)
        return cv2.split(image)[::-1]

    def close(self) -> None:
        self._tile.cache_clear()
        self._header.cache_clear()

    def __reduce__(self) -> tuple[type["JpegMosaic"], tuple[list[_Member]]]:
        return JpegMosaic, (self._members,)
