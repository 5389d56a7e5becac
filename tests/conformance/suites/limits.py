"""What lies past onert's kernels: many axes, every integer type, huge values and infinities."""

import torch
import torch.nn.functional as F
from case import Case, Suite
from torch import nn, randn, tensor

CASES: Suite = {}
INF, NAN = float("inf"), float("nan")


def add(name, model, make):
    CASES[name] = lambda: Case(model, make())


def integers(bound, dtype=torch.int64):
    return lambda *shape: torch.randint(-bound, bound, shape).to(dtype)


MOVES = {
    "permute": lambda x: x.movedim(0, -1),
    "reverse-axes": lambda x: x.permute(*reversed(range(x.ndim))),
    "index": lambda x: x.index_select(-1, tensor([2, 0, 2])),
    "slice": lambda x: x[1:, ..., ::2],
    "split": lambda x: (*x.split([1, 2], -1), *x.chunk(2, 0)),
    "stack": lambda x: torch.stack(x.unbind(-1)),
    "cat": lambda x: torch.cat([x, x.flip(0, -1)], 1),
    "pad": lambda x: (F.pad(x, (1, 0, 0, 2)), F.pad(x, (0, 1), value=1)),
    "expand": lambda x: x[:1, ..., :1].expand(x.shape),
    "tile": lambda x: x.tile(2, 1, 2),
    "where": lambda x: torch.where(x[..., :1] == x, x.flip(1), x[0]),
    "extremes": lambda x: (torch.maximum(x, x[0]), torch.minimum(x, x[1]), x < x[0]),
}
DATA = {
    "f32": randn,
    "i64": integers(2**63 - 1),
    "i32": integers(2**31, torch.int32),
    "u8": integers(256, torch.uint8),
    "bool": lambda *shape: randn(shape) > 0,
}
for kind, data in DATA.items():
    for shape in ((2, 2, 3), (2, 2, 3, 2, 2, 3)):
        add(
            f"moves-{kind}-rank{len(shape)}",
            lambda x: [move(x) for move in MOVES.values()],
            lambda data=data, shape=shape: (data(*shape),),
        )
for name, move in MOVES.items():
    add(
        f"rank7-{name}",
        lambda x, move=move: [
            y.flatten()
            for y in torch.utils._pytree.tree_leaves(move(x.view(2, 2, 2, 2, 2, 2, 3).exp()))
        ],
        lambda: (randn(192),),
    )

NUMBERS = {
    "f32": randn,
    "i64": integers(2**44),
    "i32": integers(2**20, torch.int32),
    "u8": DATA["u8"],
}
for kind, data in NUMBERS.items():
    for shape in ((3, 5), (2, 3, 2, 5), (2, 3, 2, 2, 5)):
        for name, model in {
            "reduce": lambda x: [
                f(x, d) for f in (torch.sum, torch.amax, torch.amin) for d in (1, (0, -1))
            ],
            "order": lambda x: (x.argmax(1), x.argmin(-1), *x.sort(stable=True), x.topk(2, 0)[0]),
            "cumsum": lambda x: (x.cumsum(0), x.cumsum(-1)),
        }.items():
            add(f"{name}-{kind}-rank{len(shape)}", model, lambda d=data, s=shape: (d(*s),))
for kind in ("i64", "i32", "u8"):
    data = DATA[kind]
    add(
        f"arithmetic-{kind}",
        lambda x, y: (x + y, x - y, x * y, -x, x.abs(), x.sign(), x**3),
        lambda d=data: (d(4, 5), d(5)),
    )
    add(
        f"divide-{kind}",
        lambda x, y: (x // y, x % y, x.fmod(y), x.div(y, rounding_mode="trunc"), x // 7),
        lambda d=data: (
            d(40, 5),
            (torch.tensor([1, -3, 77, 2**20 + 1, -(2**45) - 9])).to(d(1).dtype),
        ),
    )
    add(
        f"matmul-{kind}",
        torch.matmul,
        lambda d=NUMBERS[kind]: (d(2, 3, 4), (randn(4, 2) * 9).to(d(1).dtype)),
    )
add(
    "i64-sentinels",
    lambda x: (x.amax(1), x.amin(1), x.argmax(1), x.T, x // 2),
    lambda: (tensor([[2**63 - 1, 5, 2**63 - 2], [-(2**63), 2**40 + 1, 2**40]]),),
)
add(
    "i64-close-large",
    lambda x: (x.amax(1), x.amin(1), x.argmax(1), x.argmin(1), x.sum(1)),
    lambda: (1_700_000_000_000_000_000 + torch.randint(0, 99, (3, 4)),),
)
add(
    "short-inside",
    lambda x: [(x.to(t) * 3 + 1).T.float() for t in (torch.int8, torch.int16)],
    lambda: (integers(70000)(3, 4),),
)

SPECIAL = tensor([INF, -INF, NAN, 0.0, 1.0, -2.5])
for name, model in {
    "reciprocal": lambda x, y: 1 / x,
    "by-number": lambda x, y: (x / 3, x / 8, x / 0.0),
    "by-broadcast": lambda x, y: x[:, None] / y,
    "nan-to-num": lambda x, y: (
        (x / y).nan_to_num(0.0, 7.0, -7.0),
        (x / y).isinf(),
        (x / y).isfinite(),
    ),
    "extremes": lambda x, y: (
        torch.maximum(x, y),
        torch.minimum(x, y),
        x.clamp(-1, 2),
        x.clamp(min=0.5),
    ),
    "pow": lambda x, y: x**1.7,
    "cumsum": lambda x, y: y.cumsum(0),
    "sort": lambda x, y: (x[1:].sort(stable=True)[1], x[1:].topk(2)[1]),
    "amax-planes": lambda x, y: (
        x[[0, 1, 3, 4]].expand(2, 3, 2, 4).amax((1, 2)),
        x[[0, 1, 3, 4]].expand(2, 3, 2, 4).amin(1),
        x[[0, 1, 3, 4]].expand(2, 3, 2, 2, 4).amax((0, 2)),
        x[[0, 1, 3, 4]].expand(3, 4).max(0)[0],
    ),
    "amax": lambda x, y: (x.amax(), x.amin(), x[1:].argmax(), x[1].expand(2, 3).amax(0)),
}.items():
    add(f"special-{name}", model, lambda: (SPECIAL, SPECIAL.flip(0).roll(1)))
for half in (torch.float16, torch.bfloat16):
    add(
        f"round-{str(half)[6:]}",
        lambda x, t=half: x.to(t).float().double().eq(x.double().flip(0)),
        lambda t=half: (lambda x: (torch.stack([x, x.to(t).float()]),))(
            randn(999) * 10 ** (randn(999) * 12)
        ),
    )

for name, (model, shape) in {
    "means": (
        lambda x: (x.mean(-1), x.mean((1, 2)), x.sum(1, True), x.mean((2, 3)), x.sum()),
        (2, 9, 16, 32),
    ),
    "divide": (lambda x: (x / 3, x / x.amax(-1, True)), (9, 16, 32)),
    "permute": (lambda x: (x.permute(2, 0, 3, 1, 4), x.permute(4, 3, 2, 1, 0)), (2, 16, 3, 4, 16)),
    "topk": (lambda x: tuple(x.topk(5)), (2, 9000)),
    "sort": (lambda x: x.sort()[0], (2, 9000)),
    "cumsum": (lambda x: x.cumsum(1), (2, 3000)),
    "dilated": (nn.Conv2d(16, 4, 3, padding=(2, 1), dilation=(2, 3)), (2, 16, 15, 19)),
    "dilated-same": (nn.Conv2d(16, 4, (3, 2), padding="same", dilation=3), (1, 16, 17, 19)),
    "transposed": (nn.ConvTranspose2d(64, 48, 3, 2, 1, 1), (1, 64, 5, 6)),
}.items():
    add(f"large-{name}", model, lambda shape=shape: (randn(shape),))
