"""Where onert's time goes."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from .errors import CircletError

#: The first readies the kernels, and does not count.
RUNS = 6

_OPERATOR = re.compile(r"@(\d+) (\w+)")
_MAIN_GRAPH = "$0 subg"


@dataclass(frozen=True)
class Profile:
    """Seconds for one run, the slowest first. It prints as a table."""

    #: Each with those within it. The empty name is the model itself.
    modules: dict[str, float]
    #: By opcode. What onert adds of its own is in brackets.
    operators: dict[str, float]

    def __str__(self) -> str:
        whole = self.modules[""] or 1.0
        lines = []
        for title, times in [("module", self.modules), ("operator", self.operators)]:
            lines += ["", f"{'ms':>10} {'share':>6}  {title}"]
            for name, time in times.items():
                lines.append(
                    f"{1e3 * time:>10.3f} {time / whole:>6.1%}  {name or 'the model itself'}"
                )
        return "\n".join(lines[1:])


def profile_of(events: Sequence[Mapping[str, Any]], stored: Sequence[tuple[str, str]]) -> Profile:
    """`stored` has each operator's opcode and module. A body's time is within its caller's."""
    starts: dict[str, float] = {}
    samples: dict[tuple[int, str], list[float]] = defaultdict(list)
    for event in events:
        found = _OPERATOR.match(event.get("name", ""))
        if found and _MAIN_GRAPH in event["tid"]:
            now = float(event["ts"]) / 1e6
            if event["ph"] == "B":
                starts[found[0]] = now
            else:
                samples[int(found[1]), found[2]].append(now - starts[found[0]])
    if not samples:
        raise CircletError("onert's trace has no operator; the model is empty, or the format new")

    modules: dict[str, float] = defaultdict(float, {"": 0.0})
    operators: dict[str, float] = defaultdict(float)
    for (index, name), times in samples.items():
        opcode, module = stored[index] if index < len(stored) else (f"({name})", "")
        time, parts = median(times[1:] or times), module.split(".") if module else []
        operators[opcode] += time
        for depth in range(len(parts) + 1):
            modules[".".join(parts[:depth])] += time
    return Profile(_slowest_first(modules), _slowest_first(operators))


def _slowest_first(times: Mapping[str, float]) -> dict[str, float]:
    return dict(sorted(times.items(), key=lambda row: -row[1]))
