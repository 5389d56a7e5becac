"""Time conversion beside Google's litert-torch, and each tool's result on LiteRT, in one run."""

import argparse
import os
import shlex
import tempfile
import time
from pathlib import Path

import numpy as np
from judge import CASES, isolated
from runtimes import summarize, tflite
from speed import measure

THEIRS = """import litert_torch, sys, torch
program = torch.export.load(sys.argv[1])
litert_torch.convert(program.module(), *program.example_inputs).export(sys.argv[2])"""


def latency(model: Path, folder: Path) -> float:
    arrays = np.load(folder / "io.npz")
    inputs, run = [arrays[key] for key in arrays if key.startswith("0/in")], tflite(model)
    # litert-torch narrows i64 inputs.
    inputs = [a.astype(p.dtype) for a, p in zip(inputs, summarize(model).inputs, strict=True)]
    seconds = []
    for _ in range(30):
        start = time.perf_counter()
        run(inputs)
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(prog="run rival", description=__doc__)
    parser.add_argument("python", help="of an environment that has litert-torch")
    parser.add_argument("cases", nargs="+", help="such as models/resnet18")
    parser.add_argument("--command", default="target/release/circlet convert {input} -o {output}")
    options = parser.parse_args()
    os.environ.pop("OMP_NUM_THREADS", None)  # the converters may use every core
    theirs = shlex.join([options.python, "-c", THEIRS, "{input}", "{output}"])

    print("case\ttool\tconverts in s\tpeak MB\tLiteRT ms")
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "model.tflite")
        for case in options.cases:
            for tool, command, repeats in [("ours", options.command, 5), ("theirs", theirs, 1)]:
                seconds, peak = measure(command, CASES / case / "model.pt2", file, repeats)
                run = isolated(latency, file, CASES / case) if file.exists() else np.nan
                print(case, tool, *(f"{x:.4g}" for x in (seconds, peak, run * 1e3)), sep="\t")


if __name__ == "__main__":
    main()
