"""Natural images for tests, from the two photographs that come with scikit-learn."""

import numpy as np
from PIL import Image
from sklearn.datasets import load_sample_images

from reference.agreement import Array


def crops(count: int, side: int, seed: int) -> Array:
    """Squares of any size and place, scaled to (count, 3, side, side), with values up to 255."""
    rng = np.random.default_rng(seed)
    photos = load_sample_images().images
    squares = []
    for number in range(count):
        photo = photos[number // 3 % len(photos)]
        size = rng.integers(side // 2, len(photo))
        top, left = (rng.integers(extent - size) for extent in photo.shape[:2])
        square = Image.fromarray(photo[top : top + size, left : left + size])
        squares.append(np.asarray(square.resize((side, side)), np.float32).transpose(2, 0, 1))
    return np.stack(squares)
