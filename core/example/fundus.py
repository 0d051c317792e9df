"""Paints a synthetic fundus photograph. It resembles one enough to demonstrate the product, and no more."""

import math
import random
from dataclasses import dataclass

import cv2
import numpy as np

SIZE = 256
_Y, _X = (np.mgrid[:SIZE, :SIZE].astype(np.float32) + 0.5) * 2 / SIZE - 1
_RADIUS = np.hypot(_X, _Y)


@dataclass(frozen=True)
class Eye:
    """What stays the same between two photographs of one eye."""

    seed: int
    pigment: float
    grade: int
    age: int
    right: bool


def photograph(eye: Eye, rng: np.random.Generator, *, poor: bool, new_camera: bool) -> np.ndarray:
    """uint8 RGB."""
    turn = cv2.getRotationMatrix2D((SIZE / 2, SIZE / 2), rng.normal(0, 5), 1.08)
    turn = turn + np.outer(rng.normal(0, 6, 2), (0, 0, 1))
    picture = cv2.warpAffine(_retina(eye), turn, (SIZE, SIZE), borderMode=cv2.BORDER_REFLECT)
    picture = picture if eye.right else picture[:, ::-1]
    haze = np.clip((eye.age - 35) / 260, 0, 0.3)
    picture = picture * np.float32(1 - haze) + np.float32(haze) * np.array([165, 125, 95], np.float32)
    light = rng.normal(1, 0.07) * (1 - 0.38 * _RADIUS**2)
    blur = rng.uniform(0.4, 0.8)
    if poor:
        angle = rng.uniform(0, 2 * np.pi)
        light = light * (0.85 + rng.uniform(0.15, 0.4) * (np.cos(angle) * _X + np.sin(angle) * _Y))
        blur = rng.uniform(0.9, 2.0)
    picture = cv2.GaussianBlur((picture * light[..., None]).astype(np.float32), (0, 0), blur)
    if new_camera:
        picture *= np.array([0.9, 1.04, 1.3], np.float32)
    picture += (4.0 if new_camera else 1.5) * rng.standard_normal((SIZE, SIZE, 1), dtype=np.float32)
    aperture = np.clip((0.97 - _RADIUS) * 80, 0, 1)
    return (picture * aperture[..., None]).clip(0, 255).astype(np.uint8)


def calibration_card(rng: np.random.Generator) -> np.ndarray:
    """The kind of picture that reaches a model by mistake."""
    patches = rng.integers(30, 250, (5, 5, 3), dtype=np.uint8)
    return cv2.resize(patches, (SIZE, SIZE), interpolation=cv2.INTER_NEAREST)


def _retina(eye: Eye) -> np.ndarray:
    rng = np.random.default_rng(eye.seed)
    colour = np.array([215, 105, 50]) * (1 - eye.pigment) + np.array([150, 75, 40]) * eye.pigment
    mottle = cv2.resize(
        rng.normal(1, 0.03, (14, 14)).astype(np.float32), (SIZE, SIZE), interpolation=cv2.INTER_CUBIC
    )
    disc = np.array([rng.normal(0.45, 0.03), rng.normal(-0.03, 0.03)])
    fovea = 1 - 0.38 * np.exp(-((_X + 0.12) ** 2 + (_Y - 0.03) ** 2) / 0.02)
    picture = (mottle * fovea)[..., None] * colour.astype(np.float32)
    from_disc = np.hypot(_X - float(disc[0]), _Y - float(disc[1])) / rng.normal(0.125, 0.008)
    _blend(picture, _soft_disc(from_disc) * 0.85, (250, 190, 110))
    _blend(picture, _soft_disc(2 * from_disc) * 0.8, (255, 235, 180))
    vessels = np.zeros((SIZE, SIZE), np.uint8)
    steps = random.Random(eye.seed)  # Far quicker than numpy for one number at a time.
    for side in (-1, 1):
        for heading, bend in ((1.75, 0.075), (2.05, 0.062), (1.2, -0.02), (0.55, -0.01)):
            _grow(
                vessels,
                complex(*disc),
                side * steps.gauss(heading, 0.1),
                side * bend,
                2.7 if bend > 0 else 1.9,
                steps,
            )
    _blend(picture, cv2.GaussianBlur(vessels, (0, 0), 0.7) / np.float32(330), (115, 28, 22))
    _add_lesions(picture, eye.grade, rng)
    return picture


def _soft_disc(radius: np.ndarray) -> np.ndarray:
    return np.clip(2.6 - 2.2 * radius, 0, 1)


def _blend(picture: np.ndarray, opacity: np.ndarray, colour: tuple[int, int, int]) -> None:
    opacity = opacity.astype(np.float32)
    paint = cv2.merge([np.full_like(opacity, value) for value in colour])
    picture[:] = cv2.blendLinear(picture, paint, 1 - opacity, opacity)


def _grow(
    canvas: np.ndarray, point: complex, heading: float, bend: float, width: float, steps: random.Random
) -> None:
    for _ in range(int(12 * width)):
        heading += steps.gauss(bend, 0.11)
        following = point + 0.042 * complex(math.cos(heading), math.sin(heading))
        start, end = (
            (int((p.real + 1) * SIZE / 2), int((p.imag + 1) * SIZE / 2)) for p in (point, following)
        )
        cv2.line(canvas, start, end, min(255, int(120 * width)), max(round(width - 0.4), 1), cv2.LINE_AA)
        point, width = following, width * 0.975
        if width > 1.2 and steps.random() < 0.14:
            _grow(
                canvas, point, heading + steps.choice([-1, 1]) * steps.uniform(0.5, 1), 0, width * 0.52, steps
            )


def _add_lesions(picture: np.ndarray, grade: int, rng: np.random.Generator) -> None:
    """Microaneurysms from grade 1, haemorrhages and exudates from 2, cotton-wool spots from 3."""
    kinds = (
        ((0, 6, 14, 25, 30), (1, 2), (105, 20, 18)),
        ((0, 0, 6, 16, 22), (2, 3 + grade), (100, 18, 16)),
        ((0, 0, 14, 26, 40), (1, 3), (250, 225, 120)),
        ((0, 0, 0, 3, 6), (4, 7), (235, 205, 170)),
    )
    for by_grade, (smallest, largest), colour in kinds:
        if by_grade[grade]:
            spots = np.zeros((SIZE, SIZE), np.uint8)
            centre = rng.normal(SIZE * 0.45, 22, 2)
            for _ in range(1 + rng.poisson(by_grade[grade])):
                place = tuple(int(v) for v in rng.normal(centre, 40))
                axes = tuple(int(v) for v in rng.integers(smallest, largest + 1, 2))
                cv2.ellipse(spots, place, axes, rng.uniform(0, 180), 0, 360, 255, -1, cv2.LINE_AA)
            _blend(picture, cv2.GaussianBlur(spots, (0, 0), 0.4 * smallest + 0.3) / np.float32(290), colour)
