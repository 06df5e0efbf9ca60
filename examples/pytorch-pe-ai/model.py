"""A small PE-AI for any game. Its inputs and outputs are those of aif's ONNX signature."""

from typing import Any

import torch
from torch import Tensor, nn

WIDTH = 192
EMBEDDING_SIZE = 16


class PeAi(nn.Module):
    """Corrects linear dead reckoning, and gives the radius that holds the truth nine times in ten."""

    mean: Tensor
    spread: Tensor

    def __init__(self, columns: list[dict[str, Any]], rows: Tensor, nearest: Tensor, origin: Tensor) -> None:
        """The tensors are a sample of the training data, which sets the scale of each feature."""
        super().__init__()

        def cells(*kinds: str) -> list[int]:
            return [1 + at for at, column in enumerate(columns) if column["kind"] in kinds]

        self.axes, self.categories, self.angles = cells("position"), cells("category"), cells("angle")
        self.numbers = [0, *cells("analogue", "digital", "number", "position")]
        self.turns = [2 * torch.pi / columns[cell - 1].get("period", 2 * torch.pi) for cell in self.angles]
        # The last vector of each table stands for an empty cell, and for a value that training never saw.
        self.unknown = [len(columns[cell - 1]["categories"]) for cell in self.categories]
        self.embeddings = nn.ModuleList(nn.Embedding(count + 1, EMBEDDING_SIZE) for count in self.unknown)
        self.speed = float(self.velocities(rows)[:, 0].norm(dim=-1).nanmean()) or 1.0
        self.radius_factor = 1.0
        features = self.features(rows, nearest, origin)
        self.register_buffer("mean", features.nanmean(0))
        self.register_buffer("spread", (features - self.mean).square().nanmean(0).sqrt().clamp(min=1e-6))
        inputs = features.shape[1] + 2 * EMBEDDING_SIZE * len(self.categories)
        self.trunk = nn.Sequential(nn.Linear(inputs, WIDTH), nn.SiLU(), nn.Linear(WIDTH, WIDTH), nn.SiLU())
        self.scene, self.gap = nn.Linear(WIDTH, WIDTH // 2), nn.Linear(1, WIDTH // 2)
        self.head = nn.Sequential(
            nn.SiLU(), nn.Linear(WIDTH // 2, WIDTH // 2), nn.SiLU(), nn.Linear(WIDTH // 2, len(self.axes) + 1)
        )

    def velocities(self, rows: Tensor) -> Tensor:
        return (rows[:, :-1, self.axes] - rows[:, 1:, self.axes]) / (rows[:, 1:, :1] - rows[:, :-1, :1])

    def features(self, rows: Tensor, nearest: Tensor, origin: Tensor) -> Tensor:
        velocities = self.velocities(rows) / self.speed
        # The logarithm keeps a teleport from swamping ordinary motion.
        parts = [rows[..., self.numbers], nearest[..., self.numbers], origin]
        parts.append(velocities.sign() * (velocities.abs() + 1).log())
        parts += [(rows[:, 1:, cell] == rows[:, :1, cell]).float() for cell in self.categories]
        for cell, turn in zip(self.angles, self.turns, strict=True):
            parts += [(rows[..., cell] * turn).sin(), (rows[..., cell] * turn).cos()]
        return torch.cat([part.flatten(1) for part in parts], 1)

    def forward(self, rows: Tensor, nearest: Tensor, origin: Tensor, gaps: Tensor) -> tuple[Tensor, Tensor]:
        # A missing row or cell is NaN, which would otherwise spread to every output.
        parts = [((self.features(rows, nearest, origin) - self.mean) / self.spread).nan_to_num().clamp(-6, 6)]
        for cell, unknown, embedding in zip(self.categories, self.unknown, self.embeddings, strict=True):
            for window in (rows, nearest):
                parts.append(embedding(window[:, 0, cell].nan_to_num(unknown).clamp(max=unknown).long()))
        ticks = gaps[..., None]
        outputs = self.head(self.scene(self.trunk(torch.cat(parts, 1)))[:, None] + self.gap((ticks + 1).log() - 2))
        velocity = self.velocities(rows)[:, :1].nan_to_num().clamp(-8 * self.speed, 8 * self.speed)
        position = ticks * (velocity + self.speed * outputs[..., :-1])
        return position, gaps * self.speed * self.radius_factor * outputs[..., -1].exp()
