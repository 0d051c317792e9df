"""Many tests encode the same synthetic pictures, each in a new workspace. The network need see a batch only once.

This lies beneath Shiftwatch's own cache, so files are still read, decoded and cached as ever.
"""

import hashlib
import io
import os
from pathlib import Path

import numpy as np

from shiftwatch.core.files import write_whole

FOLDER = "SHIFTWATCH_TEST_ENCODINGS"
"""The variable that names where they are kept, so that it reaches forked commands too."""


def reuse_encodings(patch):
    """`patch` is like `setattr`."""
    if not (folder := os.environ.get(FOLDER)):
        return
    from shiftwatch.core.networks.encoder import LocalEncoder

    compute = LocalEncoder.features

    def features(encoder, pixels):
        # By the whole batch, since its size can change the last digits.
        key = hashlib.sha256(str(encoder.identity).encode() + pixels.tobytes())
        if not (path := Path(folder, key.hexdigest())).exists():
            np.save(content := io.BytesIO(), compute(encoder, pixels))
            write_whole(path, content.getvalue())
        return np.load(path)

    patch(LocalEncoder, "features", features)
