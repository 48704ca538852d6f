"""SAM2 on small windows.

SAM2 was trained on pictures of 1024 px. Here a smaller picture is given the position codes of the middle of such a
canvas, so that SAM2 sees a crop of what it knows. A window of 224 px then outlines as well as a full one at a
twentieth of the cost; squeezing the whole canvas's codes into the window does not. Multiples of 224 fill the
encoder's attention windows without padding.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from clickchange_training.devices import mixed_precision
from clickchange_training.networks.pixels import imagenet
from clickchange_training.weights import SAM2, folder_of

CANVAS = 1024


class Embedding(NamedTuple):
    """A picture's features at strides 4, 8 and 16, with the channels last in memory."""

    fine: Tensor
    middle: Tensor
    coarse: Tensor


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
        self.positions = _channels_last(self._middle(self.model.get_image_wide_positional_embeddings()))
        # These depend on the picture's size alone, and transformers would compute them anew for every picture.
        backbone._get_pos_embed = cache(backbone._get_pos_embed)
        sines = self.model.vision_encoder.neck.position_encoding
        sines.forward = cache(sines.forward)

    def _middle(self, canvas: Tensor) -> Tensor:
        stride = CANVAS // canvas.shape[-1]
        span = slice(self.offset // stride, (self.offset + self.side) // stride)
        return canvas[..., span, span].contiguous()

    @torch.inference_mode()
    def encode(self, picture: NDArray[np.float32]) -> Embedding:
        """Embed an RGB picture, 3 x side x side, normalised as a `Patch` is."""
        with mixed_precision(self.device):
            pixels = imagenet(torch.from_numpy(picture[None]).to(self.device))
            fine, middle, coarse = self.model.get_image_embeddings(pixels)
        no_mask = self.model.prompt_encoder.no_mask_embed.weight[..., None, None]
        return Embedding(*map(_channels_last, (fine, middle, coarse + no_mask)))

    @torch.inference_mode()
    def decode(
        self, embedding: Embedding, points: NDArray[np.float64], include: NDArray[np.bool_]
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Three masks for one prompt of K x 2 points.

        Returns the logits, 3 x side/4 x side/4, and SAM2's confidence in each.
        """
        on_canvas = torch.tensor(points + self.offset - 0.5, dtype=torch.float32, device=self.device)
        labels = torch.tensor(include, dtype=torch.long, device=self.device)
        prompt, _ = self.model.prompt_encoder(on_canvas[None, None], labels[None, None], None, None)
        with mixed_precision(self.device):
            logits, confidence = self._masks(embedding, prompt[0, 0])
        return logits.float().cpu().numpy(), confidence.float().cpu().numpy()

    def _masks(self, embedding: Embedding, prompt: Tensor) -> tuple[Tensor, Tensor]:
        """What the mask decoder's `forward` gives, without its copies of the features for a batch of prompts."""
        decoder = self.model.mask_decoder
        tokens = torch.cat(
            [decoder.obj_score_token.weight, decoder.iou_token.weight, decoder.mask_tokens.weight, prompt]
        )
        tokens, image = decoder.transformer(tokens[None, None], embedding.coarse, self.positions, None)
        tokens, image = tokens[0, 0], image[0].unflatten(1, embedding.coarse.shape[2:]).permute(0, 3, 1, 2)
        image = decoder.activation(decoder.upscale_layer_norm(decoder.upscale_conv1(image) + embedding.middle))
        image = decoder.activation(decoder.upscale_conv2(image) + embedding.fine)
        # Mask 0 is the one for a prompt that is not ambiguous.
        weights = torch.stack([decoder.output_hypernetworks_mlps[mask](tokens[2 + mask]) for mask in (1, 2, 3)])
        logits = (weights @ image[0].flatten(1)).unflatten(1, image.shape[2:])
        return logits, decoder.iou_prediction_head(tokens[1])[1:]


def _channels_last(features: Tensor) -> Tensor:
    """The order in which the decoder reads them; in any other, each prompt pays for transposing."""
    return features.contiguous(memory_format=torch.channels_last)


load_sam = cache(Sam)
