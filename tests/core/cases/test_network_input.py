import cv2
import numpy as np
from PIL import Image

from shiftwatch.core.cases.network_input import fundus_square


def test_the_fundus_crop_is_the_circles_square():
    picture = np.zeros((300, 600, 3), np.uint8)
    cv2.circle(picture, (330, 150), 180, (150, 70, 30), -1)
    picture[5:12, 5:40] = 255  # burnt-in text
    np.testing.assert_allclose(fundus_square(Image.fromarray(picture)), (150, -30, 510, 330), atol=4)
