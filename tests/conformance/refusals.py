"""Feed the command bad input under a memory cap, and time each refusal."""

import argparse
import io
import json
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
import torch
from case import Call

Json = dict[str, Any]
#: A name, the file's contents, and a part of the message that it must get.
Damage = tuple[str, bytes, str]
MODULE = torch.nn.Sequential(torch.nn.Linear(4, 3), torch.nn.ReLU()).eval()
EXAMPLE = (torch.ones(2, 4),)
NOT_THE_FILE = {
    "empty": (b"", "empty"),
    "LFS pointer": (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "LFS"),
    "web page": (b"<!DOCTYPE html>\n<html><body>Sign in</body></html>\n", "web page"),
}


def saved(save: Callable[[io.BytesIO], object]) -> bytes:
    save(file := io.BytesIO())
    return file.getvalue()


def rezipped(archive: bytes, suffix: str, change: Callable[[bytes], bytes | None]) -> bytes:
    """The archive, deflated, with `change` made to the members whose names end in `suffix`."""
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(archive)) as old:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new:
            for name in old.namelist():
                content = change(old.read(name)) if name.endswith(suffix) else old.read(name)
                if content is not None:
                    new.writestr(name, content)
    return file.getvalue()


def not_the_file(whole: bytes) -> Iterator[Damage]:
    yield from ((name, *rest) for name, rest in NOT_THE_FILE.items())
    yield "cut", whole[: len(whole) // 2], "cut short"


def bad_programs(whole: bytes) -> Iterator[Damage]:
    def edited(edit: Callable[[Json], object]) -> bytes:
        def change(content: bytes) -> bytes:
            edit((document := json.loads(content))["graph_module"]["graph"])
            return json.dumps(document).encode()

        return rezipped(whole, "model.json", change)

    def resize(graph: Json, sizes: list[int]) -> None:
        graph["tensor_values"]["input"]["sizes"] = [{"as_int": size} for size in sizes]

    def program(text: bytes) -> bytes:
        return rezipped(whole, "model.json", lambda _: text)

    def with_nodes(text: bytes) -> bytes:
        return rezipped(
            whole, "model.json", lambda j: j.replace(b'"nodes": [', b'"nodes": [' + text)
        )

    yield from not_the_file(whole)
    state = MODULE.state_dict()
    yield "checkpoint", saved(lambda file: torch.save(state, file)), "torch.save"
    script = torch.jit.trace(MODULE, EXAMPLE)
    yield "TorchScript", saved(lambda file: torch.jit.save(script, file)), "TorchScript"
    yield "safetensors", safetensors.torch.save(state), "safetensors"
    yield "ONNX", b"\x08\x0a\x12\x07pytorch\x1a\x042.12", "ONNX"
    with zipfile.ZipFile(compiled := io.BytesIO(), "w") as package:
        package.writestr("model/archive_format", "pt2")
        package.writestr("model/data/aotinductor/model/model.so", "")
    yield "AOTInductor", compiled.getvalue(), "AOTInductor"

    yield "missing weights", rezipped(whole, "weight_0", lambda _: None), "missing"
    yield "short weights", rezipped(whole, "weight_0", lambda data: data[:8]), "8 bytes"
    with torch.device("meta"):
        meta = torch.export.export(torch.nn.Linear(4, 3), (torch.ones(2, 4),))
    yield "meta device", saved(lambda file: torch.export.save(meta, file)), "meta device"
    yield "undefined value", edited(lambda graph: graph["nodes"].pop(0)), "linear"
    yield "absurd size", edited(lambda graph: resize(graph, [2**62, 4])), "input"
    yield "negative size", edited(lambda graph: resize(graph, [-2, 4])), "input"
    yield "absurd rank", edited(lambda graph: resize(graph, [1] * 100_000)), "input"
    ones = torch.export.export(
        Call(lambda x: x + torch.ones(60000, 60000).cumsum(0)[0, 0]), EXAMPLE
    )
    yield "absurd constant", saved(lambda file: torch.export.save(ones, file)), "would take"
    yield "deep JSON", program(b'{"x":' + b"[" * 10**7), "damaged"
    deep = b'{"as_sym_int":' * 10**5
    yield "deep arguments", with_nodes(b'{"target":"t","outputs":[' + deep), "nested"
    yield "zip bomb", program(b" " * 2**30), "zip bomb"
    yield "zip bomb in weights", rezipped(whole, "weight_0", lambda _: bytes(2**30)), "zip bomb"
    node = b'{"target":"","inputs":[],"outputs":[]},'
    yield "bomb of nodes", with_nodes(node * (120 * 2**20 // len(node))), "zip bomb"
    outputs = b'{"target":"t","inputs":[],"outputs":[' + b'{"as_int":1},' * 9 * 2**20
    yield "bomb of arguments", with_nodes(outputs), "zip bomb"


def bad_circles(whole: bytes) -> Iterator[Damage]:
    yield from not_the_file(whole)
    yield "wild offsets", whole[:8] + b"\xff" * len(whole), "not a valid Circle file"
    shape = np.array([2, 2, 4], "<i4").tobytes()
    for name, size in [("absurd size", 2**31 - 1), ("negative size", -7)]:
        changed = np.array([2, size, size], "<i4").tobytes()
        yield name, whole.replace(shape, changed), str(size)
    absurd = np.array([2**31 - 1, 2, 4], "<i4").tobytes()
    yield "absurd rank", whole.replace(shape, absurd), "not a valid Circle file"


def bad_arrays(whole: bytes) -> Iterator[Damage]:
    def member(change: Callable[[bytes], bytes]) -> bytes:
        return rezipped(whole, ".npy", change)

    yield from not_the_file(whole)
    yield "one array", saved(lambda file: np.save(file, EXAMPLE[0])), "numpy.savez"
    yield "short", member(lambda npy: npy[:-4]), "cut short"
    yield "objects", saved(lambda file: np.savez(file, np.array([{}]))), "not a little-endian"
    huge = b"(99999999, 99999), }"
    yield "absurd size", member(lambda npy: npy.replace(b"(2, 4), }".ljust(20), huge)), "cut short"
    yield "deep header", member(lambda _: b"\x93NUMPY\1\0\xff\xff" + b"(" * 65535), "array"
    yield "zip bomb", member(lambda npy: npy + bytes(2**30)), "zip bomb"


def bad_rules() -> Iterator[Damage]:
    def rule(result: str, stage: str = "aten", before: str = "") -> bytes:
        body = f"aten.relu(x) => {result} example aten.relu(f32[2])"
        return f"{before}\nstage {stage}\nrule r {{ {body} }}\n".encode()

    def doubling(first: str, step: str) -> str:
        levels = (f"def f{n + 1}(x: tensor) = {step.replace('#', f'f{n}')}" for n in range(40))
        return "\n".join([f"def f0(x: tensor) = {first}", *levels])

    yield from ((name, *rest) for name, rest in NOT_THE_FILE.items() if name != "empty")
    yield "cut", rule("x")[:-12], "bad.pat:3"
    yield "binary", bytes(range(256)), "UTF-8"
    yield "too long", b" " * 2**25, "1 MiB"
    yield "deep brackets", rule("(" * 10**5 + "x" + ")" * 10**5), "deep"
    yield "long sum", rule("x" + " + x" * 10**5), "too long"
    yield "many mistakes", b"def A = [1, 2, 3]\n" * 10**4 + b"rule\n" * 10**5, "bad.pat:10002"
    family = "for n in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9] {"
    member = "rule r { aten.relu(x) where x.rank == n => x example f32[2] }"
    yield "absurd family", f"stage aten {family * 12} {member} {'}' * 12}".encode(), "10000"
    yield (
        "absurd constant",
        rule("x + aten.sum(constant(1, f32[99999, 99999, 99999]))"),
        "would take",
    )
    yield "long list", rule("aten.cat([x for _ in range(99999) for _ in range(99999)])"), "bound"
    yield "long range", rule("aten.cat([x for _ in range(1000000000000)])"), "bound"
    yield "long chain", rule("fold y = x for _ in range(4000000) then aten.neg(y)"), "bound"
    chain = "fold y = x for n in range(4000000) then circle.neg(y)"
    yield "long lowered chain", rule(chain, "lower"), "bound"
    constants = "fold y = x for n in range(4000000) then y + aten.sum(constant(n, f32[16000]) * 2)"
    yield "many constants", rule(constants, "lower"), "bound"
    idle = "fold y = x for _ in L then fold z = y for _ in L then z"
    yield "idle loops", rule(idle, before="def L = range(999999)"), "bound"
    yield (
        "long searches",
        rule(
            "(scan y = x for _ in L then if contains(L, -1) then x else y)[0]",
            before="def L = range(999999)",
        ),
        "bound",
    )
    yield "doubling list", rule("(fold l = [x] for _ in range(99) then [..l, ..l])[0]"), "bound"
    yield "doubling calls", rule("f40(x)", before=doubling("x", "#(#(x))")), "bound"
    yield "doubling nodes", rule("f40(x)", before=doubling("aten.neg(x)", "#(#(x))")), "bound"
    yield "growing graph", rule("aten.relu(aten.neg(x))"), "never ends"
    yield "doubling graph", rule("aten.relu(x * 2) + aten.relu(x * 3)"), "never ends"
    wide = "aten.relu(fold y = x for _ in range(2000) then aten.tanh(y))"
    yield "fast-growing graph", rule(wide), "never ends"
    yield "circular lowering", rule("aten.relu(aten.neg(x))", "lower"), "never ends"
    yield "doubling lowering", rule("aten.relu(x * 2) + aten.relu(x * 3)", "lower"), "never ends"


def refuses(command: list[str], folder: str, name: str, cause: str, limit: float) -> bool:
    start = time.perf_counter()
    done = subprocess.run(["timeout", "20", *command], capture_output=True, cwd=folder)
    seconds, message = time.perf_counter() - start, done.stderr.decode(errors="replace")
    is_right = done.returncode == 1 and cause in message and seconds <= limit
    first = message.partition("\n")[0][:200]
    verdict = "ok" if is_right else f"WRONG (exit {done.returncode})"
    print(f"{verdict}\t{seconds:.2f} s\t{name}\t{first}", flush=True)
    return is_right


def main() -> int:
    parser = argparse.ArgumentParser(prog="run refusals", description=__doc__)
    parser.add_argument("--circlet", type=Path, default="target/release/circlet")
    parser.add_argument("--megabytes", type=int, default=512, help="of address space")
    parser.add_argument("--seconds", type=float, default=1)
    options = parser.parse_args()
    circlet = ["prlimit", f"--as={options.megabytes << 20}", str(options.circlet.resolve())]

    with tempfile.TemporaryDirectory() as folder:
        pt2, circle, npz = (Path(folder, f"good.{kind}") for kind in ("pt2", "circle", "npz"))
        torch.export.save(torch.export.export(MODULE, EXAMPLE), pt2)
        subprocess.run([*circlet, "convert", pt2, "-o", circle], check=True, capture_output=True)
        np.savez(npz, EXAMPLE[0])
        Path(folder, "empty").mkdir()
        kinds = {
            "convert bad.pt2 -o out.circle": bad_programs(pt2.read_bytes()),
            "run bad.circle good.npz -o out.npz": bad_circles(circle.read_bytes()),
            "run good.circle bad.npz -o out.npz": bad_arrays(npz.read_bytes()),
            "convert good.pt2 -o out.circle --rules bad.pat": bad_rules(),
        }
        verdicts = []
        for line, damages in kinds.items():
            bad = next(word for word in line.split() if word.startswith("bad."))
            for name, content, cause in damages:
                Path(folder, bad).write_bytes(content)
                command = [*circlet, *line.split()]
                verdicts.append(refuses(command, folder, f"{bad}: {name}", cause, options.seconds))
            for name, path in [("folder", "empty"), ("endless", "/dev/zero")]:
                command = [*circlet, *line.replace(bad, path).split()]
                verdicts.append(refuses(command, folder, f"{bad}: {name}", path, options.seconds))
    print(f"{sum(verdicts)} of {len(verdicts)} refused with the cause, in time")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
