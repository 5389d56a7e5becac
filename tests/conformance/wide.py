"""Time conversion of ever wider graphs: many users of one value, operands, results and ports."""

import argparse
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from case import Call
from growth import IMAGE, Json, growth, write_grown

Shape = list[int]


def tensor(name: str) -> Json:
    return {"as_tensor": {"name": name}}


def tensors(names: list[str]) -> Json:
    return {"as_tensors": [{"name": name} for name in names]}


class Program:
    """An exported program of one input, to add nodes to. Exporting them would take hours."""

    def __init__(self, document: Json) -> None:
        self.module = document["graph_module"]
        self.graph = self.module["graph"]
        self.input = self.graph["inputs"][0]["as_tensor"]["name"]
        self.graph["nodes"] = []
        self.module["module_call_graph"] = []

    def value(self, shape: Shape) -> str:
        values = self.graph["tensor_values"]
        name = f"v{len(values)}"
        strides = torch.empty(shape, device="meta").stride()
        values[name] = values[self.input] | {
            "sizes": [{"as_int": size} for size in shape],
            "strides": [{"as_int": stride} for stride in strides],
        }
        return name

    def add(self, op: str, output: Json, /, **arguments: Json) -> None:
        inputs = [{"name": name, "arg": arg, "kind": 1} for name, arg in arguments.items()]
        node = {"target": f"torch.ops.aten.{op}", "inputs": inputs, "outputs": [output]}
        self.graph["nodes"].append(node | {"metadata": {}})

    def call(self, op: str, shape: Shape, first: str, **arguments: Json) -> str:
        result = self.value(shape)
        self.add(op, tensor(result), self=tensor(first), **arguments)
        return result

    def scaled(self, x: str, count: int) -> list[str]:
        factors = ({"as_float": index + 2.0} for index in range(count))
        return [self.call("mul.Tensor", IMAGE, x, other=factor) for factor in factors]

    def pooled(self, x: str, shape: Shape) -> str:
        """Wants channels last, so that the layout planner has work to do."""
        sizes = {"kernel_size": [3, 3], "stride": [1, 1], "padding": [1, 1]}
        arguments = {name: {"as_ints": size} for name, size in sizes.items()}
        return self.call("max_pool2d.default", shape, x, **arguments)

    def joined(self, parts: list[str]) -> tuple[str, Shape]:
        shape = [1, 4 * len(parts), 5, 6]
        result = self.value(shape)
        self.add("cat.default", tensor(result), tensors=tensors(parts), dim={"as_int": 1})
        return result, shape

    def more_inputs(self, count: int) -> list[str]:
        names = [self.value(IMAGE) for _ in range(count)]
        self.graph["inputs"] += map(tensor, names)
        specs = [{"user_input": {"arg": tensor(name)}} for name in names]
        self.module["signature"]["input_specs"] += specs
        return names

    def finish(self, names: list[str]) -> None:
        self.graph["outputs"] = list(map(tensor, names))
        specs = [{"user_output": {"arg": tensor(name)}} for name in names]
        self.module["signature"]["output_specs"] = specs


def users(program: Program, width: int) -> list[str]:
    x = total = program.pooled(program.input, IMAGE)
    for term in program.scaled(x, width):
        total = program.call("maximum.default", IMAGE, total, other=tensor(term))
    return [program.pooled(total, IMAGE)]


def cat(program: Program, width: int) -> list[str]:
    parts = program.scaled(program.pooled(program.input, IMAGE), width)
    return [program.pooled(*program.joined(parts))]


def split(program: Program, width: int) -> list[str]:
    whole = program.pooled(*program.joined([program.input] * width))
    parts = [program.value(IMAGE) for _ in range(width)]
    arguments = {"self": tensor(whole), "split_size": {"as_int": 4}, "dim": {"as_int": 1}}
    program.add("split.Tensor", tensors(parts), **arguments)
    activated = [program.call("tanh.default", IMAGE, part) for part in parts]
    return [program.pooled(*program.joined(activated))]


def ports(program: Program, width: int) -> list[str]:
    return [program.pooled(x, IMAGE) for x in program.more_inputs(width)]


SHAPES = {build.__name__: build for build in (users, cat, split, ports)}


def write_graph(build: Callable[[Program, int], list[str]], path: Path, width: int) -> None:
    def widen(document: Json) -> None:
        program = Program(document)
        program.finish(build(program, width))

    write_grown(path, Call(torch.tanh), widen)


def main() -> int:
    parser = argparse.ArgumentParser(prog="run wide", description=__doc__)
    parser.add_argument("widths", nargs="+", type=int, help="rising")
    parser.add_argument("--only", choices=SHAPES, nargs="+", default=SHAPES)
    parser.add_argument("--command", default="target/release/circlet convert {input} -o {output}")
    parser.add_argument("--at-most", type=float, default=2, help="growth in time per item")
    options = parser.parse_args()

    factors = []
    for shape in options.only:
        write = partial(write_graph, SHAPES[shape])
        factors.append(growth(options.command, write, options.widths, shape))
        print(f"{shape}: time per item grows {factors[-1]:.2f}x")
    return 0 if all(factor <= options.at_most for factor in factors) else 1


if __name__ == "__main__":
    sys.exit(main())
