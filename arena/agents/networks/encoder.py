"""What comes before a network's hidden layers: convolutions, scaling, or a user's own module."""

import math
from functools import reduce
from typing import Any

import numpy as np
import torch
from torch import nn

from arena.agents.networks.architecture import (
    LAYERS,
    MAX_WEIGHTS,
    MODULES,
    Architecture,
    Conv,
    MaxPool,
    Residual,
    encoder_shape,
)
from arena.agents.networks.features import is_packed
from arena.agents.networks.moments import Moments
from arena.core import fields
from arena.core.errors import ArenaError, Unregistered, described
from arena.core.parts import find_part
from arena.core.spec import GameSpec
from arena.core.system.generators import seeded_globals

LEAST_DEVIATION = 1e-3


class Encoder(nn.Module):
    """From rows of features to `width` floats: each image's, and then all other numbers."""

    mean: torch.Tensor
    deviation: torch.Tensor
    seen: torch.Tensor

    def __init__(self, spec: GameSpec, inputs: int, architecture: Architecture, activation: Any):
        super().__init__()
        self._spec, self._packed = spec, is_packed(spec)
        self._images, numbers, self.width, weights = encoder_shape(spec, inputs, architecture)
        if weights > MAX_WEIGHTS:
            raise ArenaError(
                f"The layers {', '.join(architecture.layers)} have more than {MAX_WEIGHTS:,} "
                "weights, which is the limit. Make them smaller."
            )
        self._normalises = architecture.normalise and numbers > 0
        if self._normalises:
            self.register_buffer("mean", torch.zeros(numbers))
            self.register_buffer("deviation", torch.ones(numbers))
            self.register_buffer("seen", torch.zeros((), dtype=torch.int64))
        layers = [find_part(LAYERS, name) for name in architecture.layers]
        self._shrink = layers[0].size if layers and isinstance(layers[0], MaxPool) else 1
        # Agent files name their tensors after these two attributes.
        self.own: nn.Module | None = None  # the user's module
        self.eyes = nn.ModuleList()  # the convolutions of each image
        if architecture.module:
            self.own, width = _own_module(spec, architecture.module)
            self.width += width
        else:
            self.eyes.extend(_conv_stack(image, layers, activation) for image in self._images)

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        images, numbers = self._split(rows)
        if self._normalises:
            numbers = (numbers - self.mean) / self.deviation
        if self.own is not None:
            arrays = {name: self._scaled(image) for name, image in images.items()}
            codes = [self.own(arrays if self._spec.obs_fields else arrays[""])]
        else:
            codes = [
                stack(self._scaled(_as_planes(image, self._shrink)))
                for stack, image in zip(self.eyes, images.values(), strict=True)
            ]
        return torch.cat([*codes, numbers], dim=1) if codes else numbers

    def update_normaliser(self, rows: np.ndarray) -> None:
        """Count these rows, and those of the other shards, into the mean and the deviation."""
        if self._normalises:
            mean, deviation = self.mean.cpu().numpy(), self.deviation.cpu().numpy()
            new = Moments.empty(len(mean))
            if len(rows):
                new = Moments.of(self._split(torch.from_numpy(rows))[1].numpy())
            moments = Moments(int(self.seen), mean, deviation.astype(float) ** 2)
            moments = moments.plus(new.of_all_shards())
            deviation = np.maximum(np.sqrt(moments.variance), LEAST_DEVIATION)
            self.mean.copy_(torch.from_numpy(moments.mean).float())
            self.deviation.copy_(torch.from_numpy(deviation).float())
            self.seen.fill_(moments.count)

    def _split(self, rows: torch.Tensor) -> tuple[dict[str, torch.Tensor], torch.Tensor]:
        if not self._images:
            return {}, rows.float()
        arrays, count, start = {}, len(rows), 0
        for array, columns in fields.placed(self._spec.arrays):
            if self._packed:
                values = rows[:, columns].view(getattr(torch, array.dtype))
            else:
                values = rows[:, start : (start := start + math.prod(array.shape))]
            arrays[array.name] = values.reshape(count, *array.shape)
        images = {image.name: arrays.pop(image.name) for image in self._images}
        seat = rows[:, :0] if self._packed else rows[:, start:]
        return images, torch.cat([each.flatten(1).float() for each in (*arrays.values(), seat)], 1)

    def _scaled(self, image: torch.Tensor) -> torch.Tensor:
        is_pixels = self._spec.pixels and image.dtype == torch.uint8 and image.ndim > 2
        return image.float().mul_(1 / 255) if is_pixels else image.float()


def module_width(spec: GameSpec, name: str) -> int:
    """Of the rows that a user's module gives, which only building it can tell."""
    with seeded_globals(0):
        return _own_module(spec, name)[1]


def _own_module(spec: GameSpec, name: str) -> tuple[nn.Module, int]:
    if name not in MODULES.names():
        raise Unregistered(
            f"The network module {name!r:.80} is unknown. Supply it with "
            f"arena.register('module', {name!r:.80}, ...) or --plugin."
        )
    blank = {each.name: torch.zeros(2, *each.shape) for each in spec.arrays}
    try:
        module = MODULES.get(name)(spec).eval()
        with torch.no_grad():
            shape = tuple(module(blank if spec.obs_fields else blank[""]).shape)
    except Exception as error:
        raise ArenaError(f"The network module {name} failed. {described(error)}.") from error
    if len(shape) != 2 or shape[0] != 2:
        raise ArenaError(f"The network module {name} must give [rows, width], not {shape}.")
    return module, shape[1]


def _as_planes(images: torch.Tensor, shrink: int) -> torch.Tensor:
    """Colours last in memory, which a CPU convolves fastest.

    A first layer that pools does so here, on the bytes: torch's own takes ten times as long.
    """
    shape = images.shape[1:]
    if fields.colours_last(shape):
        images = images.movedim(-1, -3)
    planes = images.reshape(len(images), *fields.planes(shape))
    for axis in (2, 3):
        planes = reduce(torch.maximum, planes.unfold(axis, shrink, shrink).unbind(-1))
    return planes.contiguous(memory_format=torch.channels_last)


class _ResidualBlock(nn.Module):
    """He et al. (2016). Starting as the identity saves a batch norm (Zhang et al. 2019)."""

    def __init__(self, channels: int, activation: Any) -> None:
        super().__init__()
        self.first, self.second = (nn.Conv2d(channels, channels, 3, padding=1) for _ in range(2))
        self.activation = activation()
        for weight in self.second.parameters():
            nn.init.zeros_(weight)

    def forward(self, planes: torch.Tensor) -> torch.Tensor:
        return self.activation(planes + self.second(self.activation(self.first(planes))))


def _conv_stack(
    image: fields.ObsField, layers: list[Conv | MaxPool | Residual], activation: Any
) -> nn.Sequential:
    stack, planes = nn.Sequential(), fields.planes(image.shape)[0]
    for place, layer in enumerate(layers):
        if isinstance(layer, Conv):
            stack.extend(
                [nn.Conv2d(planes, layer.channels, layer.size, layer.stride), activation()]
            )
            planes = layer.channels
        elif isinstance(layer, Residual):
            stack.extend([nn.Conv2d(planes, layer.channels, 3, padding=1), activation()])
            stack.extend(_ResidualBlock(layer.channels, activation) for _ in range(layer.blocks))
            planes = layer.channels
        else:
            stack.append(nn.MaxPool2d(layer.size) if place else nn.Identity())
    return stack.append(nn.Flatten())
