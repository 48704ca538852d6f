"""Weather painted by InstructPix2Pix. An edit is slow, so it is kept on disk, and it may lie, so it is checked."""

import hashlib
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from clickchange_training import cache
from clickchange_training.networks.pixels import standardised
from clickchange_training.perturbation.fields import blurred
from clickchange_training.perturbation.pipelines import find_pipeline, load_pipeline

PROMPTS = ("make it hazy", "make it foggy", "make it rainy", "cover it in light snow", "make it autumn", "make it dusk")
FORMAT = 1  # raise it when edits are made differently
# By device: one window in so many is edited, in so many steps, at this share of the side that the pipeline knows.
EFFORT = {"cpu": (16, 10, 0.5), "mps": (8, 20, 1.0), "cuda": (2, 20, 1.0)}
FAITHFULNESS = 2.0  # the pipeline's image guidance
CELL = 16  # pixels over which structure is compared
LEAST_ALIKE, LEAST_ALIKE_ANYWHERE = 0.7, 0.35


class Editor:
    """A picture's own values decide whether it is edited and how, so the same windows cost only once."""

    def __init__(self, name: str) -> None:
        self._name, self.version = name, find_pipeline(name)
        self._pipeline: Any = None
        self._kept: dict[str, bool] = {}

    @property
    def notes(self) -> list[str]:
        moved = sum(not kept for kept in self._kept.values())
        return [f"The editor made {len(self._kept)} edits; {moved} moved the ground's structure and were thrown out."]

    def __call__(self, images: Tensor, rgb: tuple[int, int, int]) -> Tensor:
        """The images, some with other weather in the bands that `rgb` names."""
        result, photos = images.clone(), standardised(images[:, list(rgb)], (0, 0, 0), (1, 1, 1))
        for image, photo in zip(result, photos, strict=True):
            digest = hashlib.sha256(photo.cpu().numpy().tobytes()).hexdigest()
            if int(digest[:4], 16) % EFFORT[images.device.type][0]:
                continue
            edit = self._edit(photo, digest)
            self._kept[digest] = same_ground(photo, edit)
            if self._kept[digest]:
                for band, change in zip(rgb, edit - photo, strict=True):
                    image[band] += change / rgb.count(band)
        return result

    def _edit(self, photo: Tensor, digest: str) -> Tensor:
        key = ("edit", FORMAT, self.version, photo.device.type, photo.shape, digest)
        if (arrays := cache.recall(key)) is None:
            arrays = {"edit": (255 * self._paint(photo, int(digest[4:12], 16))).round().byte().cpu().numpy()}
            cache.keep(key, arrays)
        return torch.tensor(arrays["edit"], device=photo.device) / 255

    def _paint(self, photo: Tensor, seed: int) -> Tensor:
        pipeline = self._pipeline = self._pipeline or load_pipeline(self._name, photo.device.type)
        _, steps, share = EFFORT[photo.device.type]
        side = round(pipeline.unet.config.sample_size * share) * pipeline.vae_scale_factor
        painted = pipeline(
            PROMPTS[seed % len(PROMPTS)],
            image=functional.interpolate(photo[None], (side, side), mode="bilinear"),
            num_inference_steps=steps,
            image_guidance_scale=FAITHFULNESS,
            generator=torch.Generator().manual_seed(seed),
            output_type="pt",
        ).images
        return functional.interpolate(painted.float().cpu().nan_to_num(), photo.shape[1:], mode="area")[0]


def same_ground(photo: Tensor, edit: Tensor) -> bool:
    """Whether two RGB pictures have the same edges, on the whole and in every part, whatever their contrast."""
    greys = torch.stack([photo, edit]).mean(1, keepdim=True)
    detail = blurred(greys, 1) - blurred(greys, 4)
    first, second = detail / detail.std((1, 2, 3), keepdim=True).clamp(min=1e-4)
    shared, total = (
        functional.avg_pool2d(each, CELL, CELL // 2, ceil_mode=True)
        for each in (2 * first * second, first**2 + second**2)
    )
    anywhere = (shared + 0.3) / (total + 0.3)  # flat ground has no structure to lose
    return bool(shared.sum() > LEAST_ALIKE * total.sum() and anywhere.min() > LEAST_ALIKE_ANYWHERE)
