"""What both kinds of caption file share: reading, and saying what is wrong."""

from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BaseModel, ValidationError

from clickchange_training.captions.examples import LONGEST, words_of
from clickchange_training.errors import InputError

Record = TypeVar("Record", bound=BaseModel)
MOST_BYTES = 200 * 2**20
FEWEST, MOST = 2, 20_000  # captioned pictures


def _checked(sentence: str) -> str:
    if not 0 < len(words_of(sentence)) <= LONGEST:
        raise ValueError(f"a caption needs 1 to {LONGEST} words")
    return sentence


Sentence = Annotated[str, AfterValidator(_checked)]


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path} is over the limit of {MOST_BYTES >> 20} MB for captions; train on a part of it.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path} can't be read ({error.strerror}); check the path.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8.") from error


def parsed(kind: type[Record], text: str, where: str, remedy: str) -> Record:
    try:
        return kind.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        cause = first["msg"].removeprefix("Value error, ")
        raise InputError(f"{where} can't be used ({field}{': ' if field else ''}{cause}); {remedy}.") from error


def check_count(count: int, path: Path) -> None:
    if not FEWEST <= count <= MOST:
        raise InputError(f"{path} has {count:,} captioned pictures to train on; give it {FEWEST} to {MOST:,}.")
