import numpy as np
import torch

from clickchange_training.labels.sam import load_sam
from clickchange_training.networks.pixels import imagenet


@torch.inference_mode()
def test_the_masks_are_those_of_transformers_own_decoder(monkeypatch):
    monkeypatch.setattr("clickchange_training.labels.sam.mixed_precision", lambda _: torch.no_grad())
    sam = load_sam(224, torch.device("cpu"))
    picture = np.random.default_rng(0).random((3, 224, 224), np.float32) / 4
    picture[:, 60:110, 90:170] += 0.6
    points, include = np.array([(120.0, 80.0), (30.0, 200.0)]), np.array([True, False])
    logits, confidence = sam.decode(sam.encode(picture), points, include)

    *fine, coarse = sam.model.get_image_embeddings(imagenet(torch.from_numpy(picture[None])))
    on_canvas = torch.tensor(points + 400 - 0.5).float()[None, None]
    sparse, dense = sam.model.get_prompt_embeddings(on_canvas, torch.tensor([[[1, 0]]]))
    masks, scores, *_ = sam.model.mask_decoder(coarse, sam.positions, sparse, dense[..., :14, :14], True, fine)
    np.testing.assert_allclose(logits, masks[0, 0], atol=1e-3)
    np.testing.assert_allclose(confidence, scores[0, 0], atol=1e-4)
    assert logits[confidence.argmax(), 20, 30] > 0 > logits[confidence.argmax(), 50, 7]
