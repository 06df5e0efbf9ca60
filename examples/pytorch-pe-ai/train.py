"""Trains a PE-AI on a recording in the plain form, and writes an ONNX file for --swap PE-AI=FILE."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from model import PeAi
from torch import Tensor

sys.path.append(str(Path(__file__).resolve().parent.parent / "onnx-python"))
from predict import Windows

INPUTS, OUTPUTS = ["rows", "nearest", "origin", "gaps"], ["position", "radius"]
BATCH_SIZE, BATCHES_PER_DRAW, GAPS_PER_SAMPLE = 256, 100, 4
COVERAGE = 0.9
# Shares of each player's rows. The errors on the training rows are too small to set the radius by.
TRAINING, HELD_OUT = (0.0, 0.9), (0.9, 1.0)


def read_recording(folder: Path) -> tuple[dict[str, Any], list[Windows]]:
    """The file's metadata, and the rows of each CSV file."""
    paths = sorted([*folder.rglob("*.csv"), *folder.rglob("*.csv.gz")])
    if not paths or not (folder / "recording.json").is_file():
        sys.exit(f"{folder}: give a folder with a recording.json and CSV files.")
    layout = json.loads((folder / "recording.json").read_text("utf-8-sig"))
    columns = [{"name": name, **column} for name, column in {**layout.get("inputs", {}), **layout["state"]}.items()]
    if layout.get("mapping") or all(column["kind"] != "position" for column in columns):
        sys.exit(f"{folder}: this example needs position columns, and the plain form, which has no mapping.")
    metadata = {
        "format": "aif-onnx",
        "version": 1,
        "layout": layout,
        "columns": [{**column, "categories": []} if column["kind"] == "category" else column for column in columns],
        "centre": [0 for column in columns if column["kind"] == "position"],
        "windowRows": 12,
        "nearestRows": 2,
        "nearestWithinTicks": layout["tickRate"] / 2,
        "maxSilenceTicks": layout["tickRate"] * 5,
        "longestGapTicks": max(30, round(layout["tickRate"] / 2)),
    }
    files = []
    for path in paths:
        files.append(Windows(metadata, path))
        # The next file goes on from the categories that have been found so far.
        for column in metadata["columns"]:
            if "categories" in column:
                column["categories"] = list(files[-1].codes[column["name"]])
    return metadata, files


def draw(files: list[Windows], part: tuple[float, float], random: np.random.Generator) -> list[Tensor]:
    """Some batches of random samples: the four inputs, and the true positions, which are NaN where there is none."""
    row_count = sum(len(rows) for windows in files for rows in windows.rows.values())
    parts = []
    for windows in files:
        longest = windows.metadata["longestGapTicks"]
        for key, rows in windows.rows.items():
            count = BATCH_SIZE * BATCHES_PER_DRAW * len(rows) // row_count + 1
            newest = (random.uniform(*part, count) * len(rows)).astype(int)
            wanted = rows[newest, :1] + longest ** random.random((len(newest), GAPS_PER_SAMPLE)) - 0.5
            later = rows[np.searchsorted(rows[:, 0], wanted).clip(max=len(rows) - 1)]
            offsets = (later - windows.filled[key][newest, None]).astype(np.float32)
            gaps, truth = offsets[..., 0], offsets[..., windows.axes]
            truth[(gaps < 1) | (gaps > 2 * longest)] = np.nan
            tensors = {**windows.tensors(key, newest), "gaps": gaps.clip(1)}
            parts.append([*(tensors[name] for name in INPUTS), truth])
    return [torch.from_numpy(np.concatenate(tensors)) for tensors in zip(*parts, strict=True)]


def loss_of(model: PeAi, rows: Tensor, nearest: Tensor, origin: Tensor, gaps: Tensor, truth: Tensor) -> Tensor:
    position, radius = model(rows, nearest, origin, gaps)
    is_known = truth.isfinite().all(-1)
    unit = model.speed * gaps[is_known]
    error: Tensor = (position[is_known] - truth[is_known]).norm(dim=-1) / unit
    # The pinball loss is least where the radius is that quantile of the error.
    excess = (error.detach() + 1e-3).log() - (radius[is_known] / unit).log()
    return error.mean() + 0.2 * torch.maximum(COVERAGE * excess, (COVERAGE - 1) * excess).mean()


def calibrate(model: PeAi, sample: list[Tensor]) -> None:
    with torch.no_grad():
        position, radius = model(*sample[:-1])
    model.radius_factor = float(((position - sample[-1]).norm(dim=-1) / radius).nanquantile(COVERAGE))


def export(model: PeAi, sample: list[Tensor], metadata: dict[str, Any], path: Path) -> None:
    axes = {name: {0: "P", 1: "G"} if name in ("gaps", *OUTPUTS) else {0: "P"} for name in INPUTS + OUTPUTS}
    inputs = tuple(tensor[:2] for tensor in sample[: len(INPUTS)])
    torch.onnx.export(
        model, inputs, path, input_names=INPUTS, output_names=OUTPUTS, dynamic_axes=axes, opset_version=17, dynamo=False
    )
    exported = onnx.load(path)
    onnx.helper.set_model_props(exported, {"aif": json.dumps(metadata)})
    onnx.save(exported, path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", type=Path)
    parser.add_argument("--out", type=Path, default=Path("pe-ai.onnx"))
    parser.add_argument("--steps", type=int, default=16_000, help=f"batches of {BATCH_SIZE} samples")
    args = parser.parse_args()
    if args.steps < 1 or not args.out.parent.is_dir():
        parser.error("--steps must be at least 1, and the folder of --out must exist")
    torch.set_num_threads(1)
    torch.manual_seed(1)
    random = np.random.default_rng(1)
    metadata, files = read_recording(args.recording)
    sample = draw(files, TRAINING, random)
    model = PeAi(metadata["columns"], *sample[:3])
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, total_steps=args.steps, pct_start=0.05)
    for done in range(0, args.steps, BATCHES_PER_DRAW):
        sample, losses = draw(files, TRAINING, random), []
        for batch in torch.split(torch.randperm(len(sample[0])), BATCH_SIZE)[
            : min(BATCHES_PER_DRAW, args.steps - done)
        ]:
            loss = loss_of(model, *(tensor[batch] for tensor in sample))
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            optimizer.step()
            schedule.step()
            losses.append(loss.item())
        print(f"step {done + len(losses)} of {args.steps}: loss {np.mean(losses):.3f}", file=sys.stderr)
    calibrate(model, draw(files, HELD_OUT, random))
    export(model.eval(), sample, metadata, args.out)
    print(f"Wrote {args.out}.")


if __name__ == "__main__":
    main()
