"""What a device loads, on the runtimes themselves."""

import subprocess
import sys
from typing import NamedTuple

import circlet
import numpy as np
import pytest
import torch
from ai_edge_litert.interpreter import Interpreter
from torch.export.pt2_archive._package import package_pt2


class Scores(NamedTuple):
    raw: torch.Tensor
    squashed: torch.Tensor


torch.utils._pytree._register_namedtuple(Scores, serialized_type_name="Scores")


class Scorer(torch.nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.linear = torch.nn.Linear(256, 256)

    def forward(self, x):
        y = self.linear(x)
        return Scores(y, y.tanh())


WEIGHT_BYTES = 4 * 256 * 256
ROWS = {"prefill": 8, "decode": 1}


def command(*args):
    line = [sys.executable, "-m", "circlet", *map(str, args)]
    done = subprocess.run(line, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def programs():
    return {k: torch.export.export(Scorer().eval(), (torch.ones(n, 256),)) for k, n in ROWS.items()}


def from_files(folder):
    for key, program in programs().items():
        torch.export.save(program, folder / f"{key}.pt2")
    return [folder / f"{key}.pt2" for key in ROWS]


def from_an_archive(folder):
    package_pt2(folder / "both.pt2", exported_programs=programs())
    return [folder / "both.pt2"]


def from_sizes(folder):
    shapes = [{0: torch.export.Dim("rows", min=1, max=64)}]
    program = torch.export.export(Scorer().eval(), (torch.ones(4, 256),), dynamic_shapes=shapes)
    torch.export.save(program, folder / "any.pt2")
    return [folder / "any.pt2", *(f"--size={key}:x={n}x256" for key, n in ROWS.items())]


@pytest.mark.parametrize("inputs", [from_files, from_an_archive, from_sizes])
def test_litert_runs_each_signature_on_one_copy_of_the_weights(inputs, tmp_path):
    command("convert", *inputs(tmp_path), "-o", tmp_path / "a.tflite")
    assert WEIGHT_BYTES < (tmp_path / "a.tflite").stat().st_size < 1.1 * WEIGHT_BYTES
    interpreter = Interpreter(str(tmp_path / "a.tflite"))
    for key, rows in ROWS.items():
        x = torch.randn(rows, 256)
        results = interpreter.get_signature_runner(key)(x=x.numpy())
        for name, expected in Scorer()(x)._asdict().items():
            np.testing.assert_allclose(results[name], expected.detach(), atol=1e-4)


def test_onert_runs_the_first_signature_of_a_package(tmp_path):
    done = command("convert", *from_files(tmp_path), "-o", tmp_path / "a.nnpkg")
    assert 'onert runs only ["prefill"]' in done.stderr
    assert (tmp_path / "a.nnpkg/model.circle").stat().st_size < 1.1 * WEIGHT_BYTES
    # onert may end the process that it runs in.
    script = """import numpy as np, onert, sys
session = onert.infer.session(sys.argv[1], "cpu")
np.save(sys.argv[2], session.infer([np.ones((8, 256), "f4")])[0])"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "a.nnpkg", tmp_path / "y"], check=True)
    expected = Scorer()(torch.ones(8, 256)).raw.detach()
    np.testing.assert_allclose(np.load(tmp_path / "y.npy"), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({}, ["linear", "tanh"]),
        ({"field_names": True}, ["raw", "squashed"]),
        ({"target": "litert"}, ["raw", "squashed"]),
    ],
)
def test_fields_name_the_outputs_where_no_earlier_name_breaks(options, names):
    model = circlet.convert(Scorer().eval(), (torch.ones(1, 256),), verify=True, **options)
    assert [port.name for port in model.outputs] == names


class Constants(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("a", torch.arange(3.0))

    def forward(self, flag):
        return torch.cond(flag, lambda: self.a + 1, lambda: self.a - 1, ())


@pytest.mark.filterwarnings("error::circlet.CircletWarning")
def test_ones_importer_gets_an_operand_and_a_flat_condition():
    circlet.convert(Constants().eval(), (torch.tensor([[True]]),), target="one", verify=True)
