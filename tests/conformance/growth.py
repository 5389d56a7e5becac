"""Graphs too large to export, and how the time to convert them grows."""

import io
import json
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from speed import measure

Json = dict[str, Any]
IMAGE = [1, 4, 5, 6]


def write_grown(path: Path, model: torch.nn.Module, grow: Callable[[Json], None]) -> None:
    """Saves `model`, exported for one image, with what `grow` does to its JSON."""
    saved = io.BytesIO()
    torch.export.save(torch.export.export(model, (torch.randn(IMAGE),)), saved)
    with zipfile.ZipFile(saved) as small, zipfile.ZipFile(path, "w") as large:
        for name in small.namelist():
            content = small.read(name)
            if name.endswith("models/model.json"):
                grow(document := json.loads(content))
                content = json.dumps(document).encode()
            large.writestr(name, content)


def growth(command: str, write: Callable[[Path, int], None], sizes: list[int], unit: str) -> float:
    """The time for each item at the last size, over that at the first."""
    per_item = []
    with tempfile.TemporaryDirectory() as scratch:
        source, target = Path(scratch, "model.pt2"), Path(scratch, "model.circle")
        for size in sizes:
            write(source, size)
            seconds, peak = measure(command, source, target, 3)
            per_item.append(seconds / size)
            print(f"{size} {unit}: {seconds:.3g} s, {peak:.0f} MB", flush=True)
    return per_item[-1] / per_item[0]
