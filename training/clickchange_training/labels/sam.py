"""SAM2 on small windows.

SAM2 was trained on pictures of 1024 px. Here a smaller picture is given the position codes of the middle of such a
canvas, so that SAM2 sees a crop of what it knows. A window of 224 px then outlines as well as a full one at a
twentieth of the cost; squeezing the whole canvas's codes into the window does not. Multiples of 224 fill the
encoder's attention windows without padding.
"""

from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from clickchange_training.devices import mixed_precision
from clickchange_training.pixels import imagenet
from clickchange_training.weights import SAM2, folder_of

CANVAS = 1024
Embedding = list[Tensor]


class Sam:
    """SAM2 for square pictures of one size."""

    def __init__(self, side: int, device: torch.device) -> None:
        from transformers import Sam2Model
        from transformers.utils import logging

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        self.side = side
        self.device = device
        self.offset = (CANVAS - side) // 2
        model = Sam2Model.from_pretrained(folder_of(SAM2))  # nosec B615  # a local folder of a pinned revision
        self.model = model.requires_grad_(False).to(device).eval()
        self.model.backbone_feature_sizes = [[side // stride] * 2 for stride in (4, 8, 16)]
        backbone = self.model.vision_encoder.backbone
        codes = nn.functional.interpolate(backbone.pos_embed, size=CANVAS // 4, mode="bicubic")
        backbone.pos_embed = nn.Parameter(self._middle(codes), requires_grad=False)
        self.positions = self._middle(self.model.get_image_wide_positional_embeddings())

    def _middle(self, canvas: Tensor) -> Tensor:
        stride = CANVAS // canvas.shape[-1]
        span = slice(self.offset // stride, (self.offset + self.side) // stride)
        return canvas[..., span, span].contiguous()

    @torch.inference_mode()
    def encode(self, picture: NDArray[np.float32]) -> Embedding:
        """Embed an RGB picture, 3 x side x side, normalised as a `Patch` is."""
        with mixed_precision(self.device):
            return self.model.get_image_embeddings(imagenet(torch.from_numpy(picture[None]).to(self.device)))

    @torch.inference_mode()
    def decode(
        self, embedding: Embedding, points: NDArray[np.float64], include: NDArray[np.bool_]
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Three masks for one prompt of K x 2 points.

        Returns the logits, 3 x side/4 x side/4, and SAM2's confidence in each.
        """
        on_canvas = torch.tensor(points + self.offset - 0.5, dtype=torch.float32, device=self.device)
        labels = torch.tensor(include, dtype=torch.long, device=self.device)
        sparse, dense = self.model.prompt_encoder(on_canvas[None, None], labels[None, None], None, None)
        with mixed_precision(self.device):
            logits, confidence, _, _ = self.model.mask_decoder(
                image_embeddings=embedding[-1],
                image_positional_embeddings=self.positions,
                sparse_prompt_embeddings=sparse,
                dense_prompt_embeddings=self._middle(dense),
                multimask_output=True,
                high_resolution_features=embedding[:-1],
            )
        return logits[0, 0].float().cpu().numpy(), confidence[0, 0].float().cpu().numpy()


load_sam = cache(Sam)
