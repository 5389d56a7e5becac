"""Saves the tiny models in tests/models: NAME.pt2, and NAME.npz with one call's tensors.

In an .npz, `in0`, `in1`, ... and `out0`, `out1`, ... follow the order of Circlet's ports.
"""

import argparse
import copy
import io
import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.export import Dim
from torch.utils._pytree import tree_leaves

FOLDER = Path(__file__).resolve().parents[1] / "models"
# The directories in a stack trace, except for torch's own, which tell its frames from the user's.
DIRECTORIES = re.compile(r'(?<=File ")(?:[^"]*-packages/|[^"]*/)')


@dataclass
class Sample:
    model: nn.Module
    args: tuple[Tensor, ...]
    dynamic_shapes: Any = None
    decomposed: bool = False


class ConvNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            nn.Conv2d(3, 4, 3, padding=1, bias=False), nn.BatchNorm2d(4), nn.ReLU(inplace=True)
        )
        self.conv = nn.Conv2d(4, 4, 3, padding=1)
        self.head = nn.Linear(4, 5)
        for tensor in self.stem[1].state_dict().values():
            tensor.copy_(torch.rand(tensor.shape) + 0.5)

    def forward(self, image: Tensor) -> Tensor:
        skip = self.stem(image)
        y = self.conv(skip)
        y += skip
        y = F.adaptive_avg_pool2d(F.max_pool2d(y.relu(), 2), 1)
        return self.head(y.flatten(1))


class Attention(nn.Module):
    """Also has a tied weight, a buffer that is not persistent, and a dict as its result."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Embedding(11, 8)
        self.norm = nn.LayerNorm(8)
        self.qkv = nn.Linear(8, 24)
        self.head = nn.Linear(8, 11, bias=False)
        self.head.weight = self.embed.weight
        self.positions = nn.Buffer(torch.randn(5, 8), persistent=False)
        nn.init.normal_(self.norm.weight)
        nn.init.normal_(self.norm.bias)

    def forward(self, tokens: Tensor) -> dict[str, Tensor]:
        with torch.no_grad():
            x = self.embed(tokens) + self.positions
        parts = self.qkv(self.norm(x)).split(8, dim=-1)
        q, k, v = (part.view(2, 5, 2, 4).transpose(1, 2) for part in parts)
        y = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        return {"logits": self.head(x + y.transpose(1, 2).reshape(2, 5, 8))}


class Transformer(nn.Module):
    """Separate projections, shared keys, a mask from the ids, both norms, GELU and six axes."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Embedding(11, 8)
        self.norms = nn.ModuleList([nn.LayerNorm(8), nn.RMSNorm(8)])
        self.q, self.k, self.v = nn.Linear(8, 8), nn.Linear(8, 4, bias=False), nn.Linear(8, 4)
        self.drop = nn.Dropout(0.1)
        for parameter in self.norms.parameters():
            nn.init.normal_(parameter)

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        x = self.norms[0](self.drop(self.embed(tokens)))
        q, k, v = (part(x).view(2, 6, -1, 2).transpose(1, 2) for part in (self.q, self.k, self.v))
        y = F.scaled_dot_product_attention(q, k, v, (tokens != 0)[:, None, None], enable_gqa=True)
        windows = y.reshape(2, 2, 2, 3, 2, 2).permute(0, 3, 1, 4, 2, 5).reshape(2, 6, 8)
        scores = F.gelu(self.norms[1](windows)) @ x.mT
        return scores, scores.argmax(-1)


class Bfloat16(nn.Module):
    """Its numbers are small integers, so that rounding to bf16 changes nothing."""

    def __init__(self) -> None:
        super().__init__()
        self.linear = nn.Linear(4, 3, dtype=torch.bfloat16)
        for tensor in self.linear.state_dict().values():
            tensor.copy_(torch.randint(-4, 5, tensor.shape))

    def forward(self, x: Tensor) -> Tensor:
        return self.linear(x.to(torch.bfloat16)).relu().float()


class Writes(nn.Module):
    """Writes through views, to an input, and to two buffers."""

    def __init__(self) -> None:
        super().__init__()
        self.cache = nn.Buffer(torch.zeros(2, 4))
        self.count = nn.Buffer(torch.tensor([3.0]))

    def forward(self, x: Tensor, total: Tensor) -> Tensor:
        y = x * 2
        early_view, early_copy = y.t(), y.t().reshape(-1)
        y[:, 1:3].mul_(self.count)
        self.cache[1] = y[0]
        self.count += 1
        total.add_(self.cache.sum(0))
        return early_view.reshape(-1) - early_copy


class Views(nn.Module):
    """One case of aliasing for each result."""

    def forward(self, x: Tensor) -> tuple[Tensor, ...]:
        a, b, c, d, e, f = (x + n for n in range(6))
        a.chunk(2, dim=1)[1].neg_()
        F.dropout(b, training=False).pow_(2)
        c.to(torch.float32, copy=True).zero_()
        d.unsqueeze_(0)[0, 1].add_(1)
        torch.mul(x[0], x[1], out=e.unbind()[1])
        return a, b, c, d, e, f.t().as_strided((2, 2), (1, 2), 1)


class Dynamic(nn.Module):
    def forward(self, x: Tensor, pairs: Tensor) -> tuple[Tensor, int]:
        batch, length = x.shape
        return x.reshape(batch * length, 1) / batch + pairs.sum(), pairs.shape[0] - 1


class Control(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.table = nn.Parameter(torch.randn(6, 3))

    def forward(self, x: Tensor, position: Tensor) -> Tensor:
        start = position.item()
        torch._check(start >= 0)
        torch._check(start <= 4)
        x = x + self.table.narrow(0, start, 2)
        x = torch.cond(x.sum() > 0, lambda x: x * self.table[0], lambda x: x.sin(), (x,))
        return torch.while_loop(lambda x: x.abs().amax() > 1, lambda x: (x / 2,), (x,))[0]


@torch.library.custom_op("mine::twist", mutates_args=())
def twist(x: Tensor, turns: int) -> Tensor:
    return x * turns


@twist.register_fake
def _(x: Tensor, turns: int) -> Tensor:
    return torch.empty_like(x)


class Twist(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return twist(x, 2) + torch.rand_like(x)


class Spectrum(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return torch.fft.rfft(x).abs()


def writes(decomposed: bool) -> Sample:
    return Sample(Writes(), (torch.randn(3, 4), torch.randn(4)), decomposed=decomposed)


def dynamic() -> Sample:
    batch = Dim("batch", min=1, max=64)
    shapes = ({0: batch, 1: Dim("length")}, {0: 2 * batch})
    return Sample(Dynamic(), (torch.randn(3, 5), torch.randn(6)), shapes)


def unsupported() -> Sample:
    model = nn.Sequential(Twist(), nn.ReLU(), nn.Sequential(Twist(), Spectrum()))
    return Sample(model, (torch.randn(2, 4),))


SAMPLES: dict[str, Callable[[], Sample]] = {
    "convnet": lambda: Sample(ConvNet(), (torch.randn(2, 3, 8, 8),)),
    "attention": lambda: Sample(Attention(), (torch.randint(11, (2, 5)),)),
    "bfloat16": lambda: Sample(Bfloat16(), (torch.randint(-4, 5, (2, 4)).float(),)),
    "writes": lambda: writes(decomposed=False),
    "writes_decomposed": lambda: writes(decomposed=True),
    "views": lambda: Sample(Views(), (torch.randn(2, 4),)),
    "dynamic": dynamic,
    "control": lambda: Sample(Control(), (torch.randn(2, 3) + 3, torch.tensor(3))),
    "transformer": lambda: Sample(Transformer(), (torch.arange(12).view(2, 6) % 7,)),
    "unsupported": unsupported,
}


def save_program(sample: Sample, path: Path) -> None:
    args = copy.deepcopy(sample.args)
    program = torch.export.export(sample.model.eval(), args, dynamic_shapes=sample.dynamic_shapes)
    if sample.decomposed:
        program = program.run_decompositions()
    for module in program.graph_module.modules():
        for node in module.graph.nodes if isinstance(module, torch.fx.GraphModule) else ():
            if trace := node.meta.get("stack_trace"):
                node.meta["stack_trace"] = DIRECTORIES.sub("", trace)
    saved = io.BytesIO()
    torch.export.save(program, saved)
    with zipfile.ZipFile(saved) as archive:
        for name in archive.namelist():
            for folder in (FOLDER.parent, Path(torch.__file__).parents[1]):
                assert str(folder).encode() not in archive.read(name), f"{name} names {folder}"
    path.write_bytes(saved.getvalue())


def save_call(sample: Sample, path: Path) -> None:
    args, first = copy.deepcopy(sample.args), copy.deepcopy(list(sample.model.buffers()))
    with torch.no_grad():
        results = tree_leaves(sample.model(*args))
    pairs = zip([*sample.args, *first], [*args, *sample.model.buffers()], strict=True)
    changed = [(before, now) for before, now in pairs if not torch.equal(before, now)]
    state = [before for before, _ in changed if any(before is buffer for buffer in first)]
    sides = {"in": [*sample.args, *state], "out": [*results, *(now for _, now in changed)]}
    arrays: dict[str, Any] = {
        f"{side}{index}": torch.as_tensor(tensor).contiguous().numpy()
        for side, tensors in sides.items()
        for index, tensor in enumerate(tensors)
    }
    np.savez(path, **arrays)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(SAMPLES))
    for name in parser.parse_args().names or SAMPLES:
        torch.manual_seed(0)
        sample = SAMPLES[name]()
        save_program(sample, FOLDER / f"{name}.pt2")
        if name != "unsupported":
            save_call(sample, FOLDER / f"{name}.npz")


if __name__ == "__main__":
    main()
