"""Perturbations of kinds that the product does not train with. Each takes and gives H x W x 3 bytes of RGB."""

import cv2
import numpy as np


def rain(image, rng):
    drops = (rng.random(image.shape[:2]) < 0.004).astype(np.float32)
    streaks = cv2.filter2D(drops, -1, np.eye(25, dtype=np.float32)).clip(0, 1)[..., None]
    return 0.8 * image * (1 - 0.6 * streaks) + 150 * streaks


def compression(image, rng):
    return cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 5])[1], cv2.IMREAD_COLOR)


def striping(image, rng):
    return image * rng.normal(1, 0.2, image.shape[1] // 4 + 1).repeat(4)[: image.shape[1], None]


def dusk(image, rng):
    return 255 * (image / 255) ** np.array([1.9, 2.4, 1.6])


def overexposure(image, rng):
    return image * cv2.resize(rng.uniform(1, 3.5, (6, 6)), image.shape[1::-1], interpolation=cv2.INTER_CUBIC)[..., None]


KINDS = (rain, compression, striping, dusk, overexposure)
