"""Prints what `aif predict` prints, from a file that `aif export` wrote and a CSV file of rows."""

import argparse
import csv
import gzip
import json
import re
import sys
import unicodedata
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime


def category(cell: str) -> str:
    text = unicodedata.normalize("NFKC", cell).lower()
    is_number = re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", text) and abs(float(text)) < 2**53
    return repr(float(text) + 0).removesuffix(".0") if is_number else {"true": "1", "false": "0"}.get(text, text)


class Windows:
    """The rows of a CSV file, by match and player, and the input tensors for any of them."""

    def __init__(self, metadata: dict[str, Any], path: Path) -> None:
        self.metadata, columns = metadata, metadata["columns"]
        self.axes = [1 + at for at, column in enumerate(columns) if column["kind"] == "position"]
        self.codes = {c["name"]: {t: i for i, t in enumerate(c["categories"])} for c in columns if "categories" in c}
        found: dict[tuple[str, str], dict[float, list[float]]] = {}
        with (gzip.open if path.suffix.lower() == ".gz" else open)(
            path, "rt", encoding="utf-8-sig", newline=""
        ) as file:
            for row in filter(lambda row: any(row.values()), csv.DictReader(file)):
                match = row.get("match") or re.sub(r"(?i)\.csv(\.gz)?$", "", path.name)
                cells = [self.number(column["name"], row[column["name"]].strip()) for column in columns]
                found.setdefault((match.strip(), row["player"].strip()), {})[float(row["tick"])] = cells
        # Each row is a tick and then the columns. `filled` has the last known value in place of an empty cell.
        self.rows = {key: np.array([[tick, *rows[tick]] for tick in sorted(rows)]) for key, rows in found.items()}
        self.filled, self.starts = {}, {}
        for key, rows in self.rows.items():
            index = np.arange(len(rows))
            is_start = np.diff(rows[:, 0], prepend=-np.inf) > metadata["maxSilenceTicks"]
            self.starts[key] = np.maximum.accumulate(index * is_start)
            source = np.maximum.accumulate(index[:, None] * (is_start[:, None] | ~np.isnan(rows)))
            self.filled[key] = np.take_along_axis(rows, source, 0)

    def number(self, name: str, cell: str) -> float:
        if cell.lower() in ("", "nan", "na", "null"):
            return np.nan
        if name in self.codes:
            return self.codes[name].setdefault(category(cell), len(self.codes[name]))
        return float({"true": "1", "false": "0"}.get(cell.lower(), cell))

    def window(self, key: tuple[str, str], newest: np.ndarray, length: int, origin: np.ndarray) -> np.ndarray:
        """The rows from each of `newest` backwards. Ticks and positions are measured from the rows of `origin`."""
        index = newest[:, None] - np.arange(length)
        window: np.ndarray = self.filled[key][index.clip(0)]
        window[..., 0] = origin[:, None, 0] - window[..., 0]
        window[..., self.axes] = self.rows[key][index.clip(0)][..., self.axes] - origin[:, None, self.axes]
        window[index < self.starts[key][newest, None]] = np.nan
        return window

    def tensors(self, key: tuple[str, str], newest: np.ndarray) -> dict[str, np.ndarray]:
        """The inputs `rows`, `nearest` and `origin`, for each of a player's rows that `newest` lists."""
        last, length = self.filled[key][newest], self.metadata["nearestRows"]
        nearest, least = np.full((len(newest), length, last.shape[1]), np.nan), np.full(len(newest), np.inf)
        for other in sorted(each for each in self.rows if each[0] == key[0] and each != key):
            index = np.searchsorted(self.rows[other][:, 0], last[:, 0], "right") - 1
            offset = last - self.filled[other][index]
            distance = (offset[:, self.axes] ** 2).sum(1)
            wins = (index >= 0) & (offset[:, 0] <= self.metadata["nearestWithinTicks"]) & (distance < least)
            nearest[wins], least[wins] = self.window(other, index[wins], length, last[wins]), distance[wins]
        rows = self.window(key, newest, self.metadata["windowRows"], last)
        inputs = {"rows": rows, "nearest": nearest, "origin": last[:, self.axes] - self.metadata["centre"]}
        return {name: tensor.astype(np.float32) for name, tensor in inputs.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("csv", type=Path)
    parser.add_argument("--ahead", default=[6], type=lambda text: sorted({int(gap) for gap in text.split(",")}))
    args = parser.parse_args()
    session = onnxruntime.InferenceSession(args.model, providers=["CPUExecutionProvider"])
    windows = Windows(json.loads(session.get_modelmeta().custom_metadata_map["aif"]), args.csv)
    out = csv.writer(sys.stdout, lineterminator="\n")
    out.writerow(
        ["match", "player", "tick", "ahead", *(windows.metadata["columns"][a - 1]["name"] for a in windows.axes)]
    )
    for key, rows in sorted(windows.filled.items()):
        for batch in np.array_split(np.arange(len(rows)), len(rows) // 128 + 1):
            gaps = np.tile(np.float32(args.ahead), (len(batch), 1))
            (moves,) = session.run(["position"], {**windows.tensors(key, batch), "gaps": gaps})
            for row, path in zip(rows[batch], moves + rows[batch][:, None, windows.axes], strict=True):
                for gap, place in zip(args.ahead, path.round(7), strict=True):
                    out.writerow([*key, int(row[0]), gap, *([""] * len(place) if np.isnan(place).any() else place)])
