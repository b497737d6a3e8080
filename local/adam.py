"""The optimiser that trains the package's small networks."""

import numpy as np

from voxfuse.arrays import Matrix

_WARM_UP_STEPS = 200


class Adam:
    """With weight decay. The rate rises at first, and then falls to nothing over `steps` updates."""

    def __init__(self, layers: list[Matrix], steps: int, rate: float, weight_decay: float) -> None:
        self._layers, self._steps, self._rate, self._weight_decay = layers, steps, rate, weight_decay
        self._means, self._squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
        self._step = 0

    def update(self, gradients: list[Matrix]) -> None:
        """Change the layers in place."""
        self._step += 1
        rate = self._rate * min(self._step / _WARM_UP_STEPS, 1 - (self._step - 1) / self._steps)
        for layer, gradient, mean, square in zip(self._layers, gradients, self._means, self._squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += max(0.01, 1 / self._step) * (gradient**2 - square)
            layer -= rate * (mean / (np.sqrt(square) + 1e-8) + self._weight_decay * layer)
