"""Dead reckoning with a velocity that decays as fast as the player's own has lately. It works for any game."""

import math
from typing import Any

Json = dict[str, Any]
Vector = list[float]

# The velocity is taken over at least this long, which evens out rows that come unevenly.
VELOCITY_SECONDS = 1 / 60
# The decay is measured as the share of a velocity that is left after this long.
MEMORY_SECONDS = 0.1
# That share is clamped to these bounds, because a short history gives a poor estimate.
MIN_RETENTION = 0.6
MAX_RETENTION = 0.98
# The radius, as a multiple of how far the same method would lately have missed.
RADIUS_FACTOR = 2.0


def known_positions(scenes: Json, scene: int, axes: list[str]) -> list[tuple[float, Vector]]:
    """A scene's rows that give a position, the newest first, each with how many ticks back it lies."""
    window = scenes["own"]
    rows = slice(scene * window["length"], (scene + 1) * window["length"])
    values = {column["name"]: column["values"] for column in window["columns"]}
    # JSON has no NaN, so a value that is not known comes as the text "NaN", which float() reads.
    cells = zip(window["ticksBack"][rows], *(values[axis][rows] for axis in axes))
    numbers = ([float(cell) for cell in row] for row in cells)
    return [(row[0], row[1:]) for row in numbers if not any(map(math.isnan, row))]


def velocities_of(rows: list[tuple[float, Vector]], min_ticks: float) -> list[tuple[float, Vector]]:
    """The velocities in units a tick, the newest first, each with how many ticks back it ends."""
    velocities = []
    later_back, later = rows[0] if rows else (0.0, [])
    for back, position in rows[1:]:
        if back - later_back >= min_ticks:
            velocities.append((later_back, [(b - a) / (back - later_back) for a, b in zip(position, later)]))
            later_back, later = back, position
    return velocities


def dot(a: Vector, b: Vector) -> float:
    return sum(x * y for x, y in zip(a, b))


def fit_decay(velocities: list[tuple[float, Vector]], memory_ticks: float) -> tuple[float, float]:
    """Fits the share of a velocity that is left `memory_ticks` later. Returns it and its mean error."""
    pairs = []
    earlier = 0
    for back, velocity in velocities:
        while earlier < len(velocities) and velocities[earlier][0] < back + memory_ticks:
            earlier += 1
        if earlier < len(velocities):
            pairs.append((velocities[earlier][1], velocity))
    # This is a least-squares fit through the origin.
    squares = sum(dot(before, before) for before, _ in pairs)
    fitted = sum(dot(before, after) for before, after in pairs) / squares if squares > 0 else MAX_RETENTION
    retention = min(MAX_RETENTION, max(MIN_RETENTION, fitted))
    errors = [math.dist([retention * value for value in before], after) for before, after in pairs]
    return retention, sum(errors) / max(1, len(errors))


def predict(scenes: Json) -> Json:
    """GMp for some scenes: each player's move from their last position at each gap, and its radius.

    The other physics columns are left out, so the second GSE keeps them as they were.
    """
    axes = [axis["name"] for axis in scenes["place"]]
    tick_rate = scenes["layout"]["tickRate"]
    memory_ticks = max(1.0, MEMORY_SECONDS * tick_rate)
    gaps_each = len(scenes["gaps"]) // max(1, len(scenes["players"]))
    moves: list[Vector] = [[] for _ in axes]
    radii = []
    for scene in range(len(scenes["players"])):
        velocities = velocities_of(known_positions(scenes, scene, axes), VELOCITY_SECONDS * tick_rate)
        stale_ticks, velocity = velocities[0] if velocities else (0.0, [0.0] * len(axes))
        retention, mean_error = fit_decay(velocities, memory_ticks)
        rate = -math.log(retention) / memory_ticks
        for gap in scenes["gaps"][scene * gaps_each : (scene + 1) * gaps_each]:
            ticks = gap + stale_ticks
            # This is the integral of exp(-rate * t) over the gap.
            reach = -math.expm1(-rate * ticks) / rate
            for values, speed in zip(moves, velocity):
                values.append(speed * reach)
            radii.append(RADIUS_FACTOR * mean_error * ticks * min(1.0, math.sqrt(ticks / memory_ticks) / 2))
    columns = [{"name": axis, "values": values, "categories": []} for axis, values in zip(axes, moves)]
    return {"id": scenes["id"], "columns": columns, "radii": radii, "surprises": []}
