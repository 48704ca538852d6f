"""A job's settings and their defaults. The CLI, the Python API and the worker all build on this one type."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from clickchange_training.errors import InputError


class Settings(BaseModel):
    """Every verb takes the fields that concern it."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    before: Path | None = Field(default=None, description="The earlier raster, or a folder of its tiles or bands.")
    after: Path | None = Field(default=None, description="The later raster, or a folder of its tiles or bands.")
    rasters: tuple[Path, ...] | None = Field(default=None, min_length=1, description="Imagery of any dates.")
    bands: tuple[int, ...] | None = Field(default=None, description="Band numbers, red, green and blue first: 4,3,2.")
    before_bands: tuple[int, ...] | None = Field(default=None, description="As --bands, for BEFORE alone.")
    after_bands: tuple[int, ...] | None = Field(default=None, description="As --bands, for AFTER alone.")
    before_crs: str | None = Field(default=None, description="The CRS of BEFORE, if its file has none or a wrong one.")
    after_crs: str | None = Field(default=None, description="The CRS of AFTER, if its file has none or a wrong one.")
    before_nodata: float | None = Field(default=None, description="A further value that means nodata in BEFORE.")
    after_nodata: float | None = Field(default=None, description="A further value that means nodata in AFTER.")
    mask: Path | None = Field(
        default=None, description="Ground to treat as not observed: polygons, or a raster's non-zeros."
    )

    points: Path | None = Field(default=None, description="Clicks; the field `change` is 1 (default) or 0.")
    outlines: Path | None = Field(default=None, description="Polygons to train on as they are, with the same fields.")
    complete: bool = Field(default=False, description="Every change in the scene has been clicked.")
    complete_areas: Path | None = Field(
        default=None, description="Polygons inside which every change has been clicked."
    )

    masks: Path | None = Field(
        default=None, description="A full mask to train on: one band of change, or each date's class codes in two."
    )
    classes: tuple[str, ...] | None = Field(
        default=None, description="The names of the class codes 1, 2 and so on: water,vegetation."
    )
    captions: Path | None = Field(default=None, description="Train a captioner on these windows' sentences instead.")

    model: Path | None = Field(default=None, description="A saved model, or for describe a captioner.")
    from_model: Path | None = Field(default=None, description="Continue from this model.")
    quality: Literal["fast", "best"] = Field(
        default="fast", description="Which detector; best takes minutes to train on a CPU."
    )
    encoder: Path | None = Field(default=None, description="A distilled encoder to use.")
    backbone: str | None = Field(default=None, description="timm's name of the ViT to distil; by default DINOv2-S.")
    perturbations: tuple[str, ...] | None = Field(
        default=None, description="The kinds of light and weather to train against: haze,snow. By default all."
    )
    surface: Path | None = Field(default=None, description="A surface model in metres, to cast shadows from.")
    editor: str | None = Field(default=None, description="An InstructPix2Pix pipeline, by name or folder, for weather.")
    steps: int | None = Field(default=None, ge=1, description="Training steps; by default chosen to suit the job.")
    device: Literal["auto", "cpu", "cuda", "mps"] = Field(default="auto", description="Where the networks run.")
    seed: int = Field(default=0, ge=0, lt=2**32, description="The same seed on the same CPU gives the same result.")

    area: Path | None = Field(default=None, description="Polygons that bound the job.")
    threshold: float | None = Field(default=None, gt=0, lt=1, description="Probability cut; by default the model's.")
    min_area: float | None = Field(
        default=None, ge=0, allow_inf_nan=False, description="Smallest polygon in m²; by default from the clicks."
    )
    square: bool = Field(default=False, description="Give outlines right angles, as buildings have.")
    scheduler: str | None = Field(default=None, description="Address of a Dask scheduler to detect on.")

    output: Path | None = Field(default=None, description="Where the result goes.")
    save_model: Path | None = Field(default=None, description="Also save the model here.")
    probability: Path | None = Field(default=None, description="The probability raster, a GeoTIFF.")
    suggestions: Path | None = Field(default=None, description="Also write the ten places most worth an answer.")
    overwrite: bool = Field(default=False, description="Replace existing results.")

    result: Path | None = Field(default=None, description="Change polygons.")
    truth: Path | None = Field(default=None, description="True change: polygons, or a raster's non-zeros.")
    window: int | None = Field(default=None, ge=16, description="Describe squares of this many pixels, not polygons.")
    size: int | None = Field(default=None, ge=1, description="How many places to draw: 30 to 10,000, by default 300.")
    answers: Path | None = Field(default=None, description="A spot check's answered points, to estimate accuracy from.")
    title: str | None = Field(default=None, description="The report's heading.")

    @field_validator("bands", "before_bands", "after_bands", "classes", "perturbations", mode="before")
    @classmethod
    def _split_commas(cls, value: object) -> object:
        return value.split(",") if isinstance(value, str) else value


def option_name(field: str) -> str:
    """How the command line spells a field."""
    return "--" + field.replace("_", "-")


def parse_settings(fields: Mapping[str, object]) -> Settings:
    """Settings from a user's values; a wrong one is an `InputError`."""
    try:
        return Settings.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        name = option_name(str(first["loc"][0]))
        if first["type"] == "extra_forbidden":
            raise InputError(f"There is no setting {name}; check its spelling.") from error
        remedy = first["msg"].replace("Input", "it", 1)
        raise InputError(f"{name} can't be {first['input']!r}; {remedy}.") from error
