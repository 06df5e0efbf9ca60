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

NEEDED = "a row needs player, tick and each of the model's columns, under those names and with decimal points"


def canonical(cell: str) -> str:
    text = unicodedata.normalize("NFKC", cell).lower()
    is_number = re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", text) and abs(float(text)) < 2**53
    return repr(float(text) + 0).removesuffix(".0") if is_number else {"true": "1", "false": "0"}.get(text, text)


class Windows:
    """A CSV file's `rows` by match and player: a tick, then the columns. `filled` repeats a value in an empty cell."""

    def __init__(self, metadata: dict[str, Any], path: Path) -> None:
        self.metadata, columns = metadata, metadata["columns"]
        self.axes = [1 + at for at, column in enumerate(columns) if column["kind"] == "position"]
        self.codes = {c["name"]: {t: i for i, t in enumerate(c["categories"])} for c in columns if "categories" in c}
        found: dict[tuple[str, str], dict[float, list[float]]] = {}
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig", newline="") as file:
            first = file.readline().lower()
            lines = csv.reader(file, delimiter=max(",;\t", key=first.count))
            header = [name.strip() for name in next(csv.reader([first], lines.dialect), [])]
            for line in filter(any, ([cell.strip() for cell in line] for line in lines)):
                try:
                    row = {name: cell for name, cell in zip(header, line, strict=True) if cell or name != "player"}
                    cells = [self.number(column["name"], row[column["name"].lower()]) for column in columns]
                    match = row.get("match") or re.sub(r"(?i)\.csv(\.gz)?$", "", path.name)
                    found.setdefault((match, row["player"]), {})[float(row["tick"])] = cells
                except (KeyError, ValueError) as error:
                    sys.exit(f"{path}:{lines.line_num + 1}: {error}: {NEEDED}")
        self.rows = {key: np.array([[tick, *rows[tick]] for tick in sorted(rows)]) for key, rows in found.items()}
        self.filled, self.starts = {}, {}
        for key, rows in self.rows.items():
            is_start = np.diff(rows[:, 0], prepend=-np.inf) > metadata["maxSilenceTicks"]
            self.starts[key] = np.maximum.accumulate(np.arange(len(rows)) * is_start)
            source = np.maximum.accumulate(np.arange(len(rows))[:, None] * (is_start[:, None] | ~np.isnan(rows)))
            self.filled[key] = np.take_along_axis(rows, source, 0)

    def number(self, name: str, cell: str) -> float:
        if (text := canonical(cell)) in ("", "nan", "na", "n/a", "null", "inf", "-inf"):
            return np.nan
        return self.codes[name].setdefault(text, len(self.codes[name])) if name in self.codes else float(text)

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
        origin = last[:, self.axes] - self.metadata["centre"]
        return {"rows": rows.astype("f4"), "nearest": nearest.astype("f4"), "origin": origin.astype("f4")}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("csv", type=Path)
    parser.add_argument("--ahead", default=[6], metavar="TICKS,...", type=lambda t: sorted({*map(int, t.split(","))}))
    args = parser.parse_args()
    session = onnxruntime.InferenceSession(args.model, providers=["CPUExecutionProvider"])
    windows = Windows(metadata := json.loads(session.get_modelmeta().custom_metadata_map["aif"]), args.csv)
    out = csv.writer(sys.stdout, lineterminator="\n")
    out.writerow(["match", "player", "tick", "ahead", *(metadata["columns"][at - 1]["name"] for at in windows.axes)])
    for key, rows in sorted(windows.filled.items()):
        names = [re.sub(r"^(?=[=+@-])(?![+-][\d.]*$)", "'", name) for name in key]  # never a spreadsheet formula
        for batch in np.array_split(np.arange(len(rows)), len(rows) // 128 + 1):
            inputs = {**windows.tensors(key, batch), "gaps": np.tile(np.float32(args.ahead), (len(batch), 1))}
            paths = session.run(["position"], inputs)[0] + rows[batch][:, None, windows.axes]
            for tick, path in zip(rows[batch, 0], paths.round(7), strict=True):
                for gap, place in zip(args.ahead, path, strict=True):
                    out.writerow([*names, int(tick), gap, *([""] * len(place) if np.isnan(place).any() else place)])
