"""`sample`: the synthetic town's files."""

from pathlib import Path
from typing import cast

from clickchange.output.checks import check_folder
from clickchange.output.staging import Staging, writing
from clickchange.settings import Settings
from clickchange.summary import Summary
from clickchange.synthetic.scene import Town, write_town
from clickchange_training.errors import InputError
from clickchange_training.progress import Progress, Report

SCENE_FILES = {"before": "before.tif", "after": "after.tif", "points": "clicks.geojson", "truth": "truth.tif"}
SYNTHETIC = "The town is synthetic: it was drawn by this program and is no real place."


def sample(settings: Settings, report: Report) -> Summary:
    files = claim_files(cast(Path, settings.output), SCENE_FILES, settings.overwrite)
    with Staging() as staging:
        stage_town(files, settings.seed, staging, report)
    return Summary(files=files, notes=[SYNTHETIC])


def claim_files(folder: Path, names: dict[str, str], overwrite: bool) -> dict[str, Path]:
    """The paths of these files in `folder`, which is made if need be."""
    files = {key: folder / name for key, name in names.items()}
    for file in files.values():
        if file.exists() and not overwrite:
            raise InputError(f"{file} exists; add --overwrite to replace it, or choose another folder.")
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    check_folder(folder)
    return files


def stage_town(files: dict[str, Path], seed: int, staging: Staging, report: Report) -> Town:
    """Generate the town in a staging folder; its files go to `files` when the job is done."""

    def publish(staged: Path, target: Path) -> None:
        for file in files.values():
            staged.with_name(file.name).replace(file)

    report(Progress("Drawing the town", 0))
    folder = staging.path(files["before"], publish).parent
    with writing(files["before"]):
        town = write_town(folder, seed=seed)
    report(Progress("Drawing the town", 1))
    return town
