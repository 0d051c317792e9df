"""Plain measurements of a picture, which a reviewer can check by eye."""

import cv2
import numpy as np

MEASURED = ("brightness", "contrast", "redness", "blueness", "sharpness", "noise")

# Immerkaer's mask (1996) cancels smooth structure, so that what is left is mostly noise.
_NOISE_MASK = np.outer((1, -2, 1), (1, -2, 1)).astype(np.float32) / 6
_BACKGROUND = 12


def measure(pixels: np.ndarray) -> np.ndarray:
    """The MEASURED values of a uint8 RGB picture. Black borders are left out."""
    grey = cv2.cvtColor(pixels.astype(np.float32), cv2.COLOR_RGB2GRAY)
    lit = cv2.erode((grey > _BACKGROUND).astype(np.uint8), np.ones((7, 7), np.uint8))
    mask = lit if cv2.countNonZero(lit) > lit.size / 10 else None
    brightness, contrast = (float(value[0, 0]) for value in cv2.meanStdDev(grey, mask=mask))
    red, green, blue = np.array(cv2.mean(pixels, mask)[:3]) + 1

    def typical(response: np.ndarray) -> float:
        # The mean of roots, squared: near the median, so edges and lettering count for little.
        return cv2.mean(cv2.sqrt(np.abs(response)), mask)[0] ** 2

    fine, medium, coarse = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (0.8, 1.6, 3.2))
    sharpness = cv2.norm(fine - medium, cv2.NORM_L2, mask) / (
        cv2.norm(medium - coarse, cv2.NORM_L2, mask) + 1
    )
    noise = typical(cv2.filter2D(grey, -1, _NOISE_MASK))
    return np.array([brightness, contrast, red / green, blue / green, sharpness, noise], dtype=np.float32)
