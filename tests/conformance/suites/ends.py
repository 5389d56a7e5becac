"""The front and the back of models: signals, sizes that depend on data, detection and loops."""

import torch
import torch.nn.functional as F
from case import Call, Case, Suite
from torch import nn
from torch._higher_order_ops import map as map_rows
from torch._higher_order_ops import while_loop
from torch.fft import fft, fftn, ifft, irfft, irfft2, rfft, rfft2
from torchvision import ops

R = torch.randn
pairs = torch.view_as_real
ANY = torch.export.Dim.DYNAMIC


def boxes(count):
    corner = torch.rand(count, 2) * 8
    return torch.cat([corner, corner + 6 + 6 * torch.rand(count, 2)], 1)


def scored(model, count=24, **options):
    """The second call has no score above 0, and the last has one."""
    one = torch.full((count,), -1.0).index_fill(0, torch.tensor(3), 1)
    later = [(boxes(count), scores) for scores in (-1 - torch.rand(count), R(count), one)]
    return Case(model, (boxes(count), R(count)), later=later, **options)


def detect(found, scores):
    found, scores = found[scores > 0], scores[scores > 0]
    keep = ops.nms(found, scores, 0.5)[:5]
    return found[keep] * 2, scores[keep]


def by_class(found, scores):
    return ops.batched_nms(found, scores, (found[:, 0] > 4).long(), 0.3)


def second_stage(linear, pool, image, found, scores):
    rois = F.pad(found[scores > 0], (1, 0))
    return tuple(linear(pool(image, rois).flatten(1)).softmax(-1).max(1))


def two_stages(pool):
    image = R(1, 3, 10, 12)
    return scored(Call(lambda m, *a: second_stage(m, pool, image, *a), nn.Linear(18, 4)))


def regions():
    return torch.cat([torch.randint(0, 2, (7, 1)), boxes(7) * 2 - 6], 1)


def counted(model, make):
    return Case(model, make(3), later=[make(1), make(4)])


def spectral_layer(weights, x):
    spectrum = rfft2(x)
    kept = torch.zeros(1, 3, 8, 5, dtype=torch.cfloat)
    kept[:, :, :2, :3] = torch.einsum(
        "bixy,ioxy->boxy", spectrum[:, :, :2, :3], torch.view_as_complex(weights[0])
    )
    return irfft2(kept, s=(8, 8))


def round_trip(wave):
    window = torch.hann_window(1024)
    spectrum = torch.stft(wave, 1024, 256, window=window, return_complex=True)
    changed = torch.polar(spectrum.abs().sqrt(), spectrum.angle())
    return torch.istft(changed, 1024, 256, window=window, length=wave.shape[-1])


def rotary(x, angles):
    turns = torch.polar(torch.ones_like(angles), angles)
    return pairs(torch.view_as_complex(x.reshape(1, 2, 6, 4, 2)) * turns).flatten(3)


@torch.compiler.nested_compile_region
def block(x):
    return x.sin() + 1


def operands_with_other_readers(x):
    a, b = x.sin(), x.cos()
    c = (a * b).exp().tanh().sigmoid()
    start = (torch.tensor(0), c)
    return while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, y * a + b), start)[1]


class SmallFloats(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("weight", R(4, 6).to(torch.float8_e4m3fn))

    def forward(self, x):
        return F.linear(x.to(torch.float8_e5m2).float(), self.weight.t().float().mul_(2).t())


def resize_bytes(mode, size, **options):
    image = torch.randint(0, 256, (1, 3, 20, 30), dtype=torch.uint8)
    return Case(lambda x: F.interpolate(x, size, mode=mode, **options).float(), (image,))


CASES: Suite = {
    "detect": lambda: scored(detect),
    "nms_by_class": lambda: scored(by_class),
    "nms_of_many": lambda: scored(detect, 2000),
    "second_stage_aligned": lambda: two_stages(lambda x, r: ops.roi_align(x, r, (2, 3), 0.5, 2)),
    "second_stage_adaptive": lambda: two_stages(lambda x, r: ops.roi_align(x, r, (2, 3), 0.5)),
    "second_stage_pooled": lambda: two_stages(lambda x, r: ops.roi_pool(x, r, (2, 3), 0.5)),
    "regions_past_the_edge": lambda: Case(
        lambda x, r: (ops.roi_align(x, r, 2, aligned=True), ops.roi_pool(x, r, 3)),
        (R(2, 2, 16, 19), regions()),
    ),
    "nonzero": lambda: scored(lambda b, s: (b * s[:, None] > 0).nonzero()),
    "where": lambda: scored(lambda b, s: torch.where(b * s[:, None] > 0)),
    "masked_select": lambda: scored(lambda b, s: b.masked_select(s[:, None] > 0).exp()),
    "masked_sum": lambda: scored(lambda b, s: b[s > 0].sum(0)),
    "masked_flat": lambda: scored(lambda b, s: b[s > 0].flatten().cumsum(0)),
    "masked_twice": lambda: scored(lambda b, s: torch.cat([b[s > 0], b[s > 0.5]])),
    "mask_of_any_length": lambda: Case(
        lambda x: x[x > 0] * 2, (R(9),), ({0: ANY},), [(-R(4).abs(),), (R(20),)]
    ),
    "unique": lambda: counted(
        lambda x: torch.unique(x, return_inverse=True, return_counts=True),
        lambda n: (torch.randint(0, n, (3, 4)),),
    ),
    "unique_consecutive": lambda: counted(
        lambda x: torch.unique_consecutive(x, return_counts=True),
        lambda n: (torch.randint(0, n, (12,)),),
    ),
    "repeats": lambda: counted(
        lambda x, n: x.repeat_interleave(n, 0) + 1, lambda n: (R(5, 2), torch.randint(0, n, (5,)))
    ),
    "top_of_many": lambda: Case(lambda x: (*x.topk(300),), (R(2, 9000),), at_most={"*": 90}),
    "long_transform": lambda: Case(
        lambda x: (pairs(rfft(x)), irfft(rfft(x) * 1j)), (R(2, 4096),), at_most={"bytes": 400_000}
    ),
    "prime_transform": lambda: Case(lambda x: pairs(ifft(fft(x) ** 2)), (R(2, 1031),)),
    "transform_of_any_length": lambda: Case(
        lambda x: rfft(x).abs(), (R(2, 12),), ({1: ANY},), [(R(2, 7),)]
    ),
    "transform_decomposed": lambda: Case(
        lambda x: (fftn(x).real, irfft2(rfft2(x).conj())), (R(2, 4, 6),), decomposed=True
    ),
    "spectral_layer": lambda: Case(
        Call(spectral_layer, nn.ParameterList([R(2, 3, 2, 3, 2)])), (R(1, 2, 8, 8),)
    ),
    "spectrogram_and_back": lambda: Case(round_trip, (R(1, 4000),), tolerance=1e-3),
    "rotary": lambda: Case(
        lambda x: rotary(x, torch.arange(24.0).view(6, 4)), (R(1, 2, 6, 8),), at_most={"*": 9}
    ),
    "long_gru": lambda: Case(
        nn.GRU(4, 6, 2, bidirectional=True), (R(40, 2, 4),), at_most={"*": 200}
    ),
    "map_of_any_length": lambda: Case(
        lambda x: map_rows(torch.sin, x), (R(3, 4),), ({0: ANY},), [(R(5, 4),)]
    ),
    "repeated_region": lambda: Case(lambda x: block(block(x)), (R(3),)),
    "operands_with_other_readers": lambda: Case(operands_with_other_readers, (R(8),)),
    "small_floats": lambda: Case(SmallFloats(), (R(3, 6),)),
    "bytes_linear": lambda: resize_bytes("bilinear", (33, 11)),
    "bytes_cubic": lambda: resize_bytes("bicubic", (9, 41), align_corners=True),
    "bytes_antialiased": lambda: resize_bytes("bicubic", (7, 9), antialias=True),
}
