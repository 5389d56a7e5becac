"""Time conversion beside TICO within one Python process, where neither pays for starting up.

Circlet's wheel must be on the path that --site names.
"""

import argparse
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from functools import partial

import tico
import torch
from judge import CASES


def seconds(work: Callable[[], object], repeats: int) -> float:
    """The median, after a run that warms the caches."""
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def main() -> None:
    parser = argparse.ArgumentParser(prog="run within", description=__doc__)
    parser.add_argument("cases", nargs="+", help="such as models/resnet18")
    parser.add_argument("--site", required=True, help="where the wheel is installed")
    options = parser.parse_args()
    sys.path.insert(0, options.site)
    import circlet

    warnings.simplefilter("ignore")
    print("case\tfrom\tours s\tTICO s")
    ratios: dict[str, list[float]] = {"a file": [], "a module": []}
    for case in options.cases:
        path = CASES / case / "model.pt2"
        program = torch.export.load(path)
        module, (args, kwargs) = program.module(), program.example_inputs
        for source, found in ratios.items():
            ours, theirs = (
                partial(tool.convert_from_pt2, path)
                if source == "a file"
                else partial(tool.convert, module, args, kwargs, strict=False)
                for tool in (circlet, tico)
            )
            our_s, their_s = seconds(ours, 3), seconds(theirs, 1)
            print(case, source, f"{our_s:.4g}", f"{their_s:.4g}", sep="\t", flush=True)
            found.append(their_s / our_s)
    for source, found in ratios.items():
        print(f"from {source}: {statistics.geometric_mean(found):.1f} times as fast as TICO")


if __name__ == "__main__":
    main()
