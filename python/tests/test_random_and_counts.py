"""Random numbers and padded outputs, on onert."""

import circlet
import numpy as np
import pytest
import torch
import torch.nn.functional as F
import torchvision
from onert.native import libnnfw_api_pybind as nnfw

COUNT = 20_000
WEIGHTS = torch.tensor([0.1, 0.0, 0.6, 0.3])


class Function(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *args):
        return self.function(*args)


@pytest.fixture
def on_onert(tmp_path):
    def load(function, args, **options):
        path = tmp_path / "model.circle"
        circlet.convert(Function(function).eval(), args, strict=False, **options).save(path)
        session = nnfw.infer.nnfw_session(str(path), "cpu")
        session.set_prepare_config(nnfw.prepare_config.ENABLE_INTERNAL_OUTPUT_ALLOC)
        session.prepare()

        def run(*inputs):
            held = [np.array(array) for array in inputs]
            for index, array in enumerate(held):
                session.set_input(index, array)
            session.run()
            return [np.array(session.get_output(i)) for i in range(session.output_size())]

        return run

    return load


def distance(a, b):
    """Kolmogorov and Smirnov's. Samples of one distribution exceed 0.025 once in 100,000 times."""
    points = np.concatenate([a, b])
    shares = [np.searchsorted(np.sort(x), points, "right") / len(x) for x in (a, b)]
    return np.abs(shares[0] - shares[1]).max()


DRAWS = {
    "uniform": lambda x: torch.empty_like(x).uniform_(-1, 3),
    "normal": lambda x: torch.normal(x, 2.0),
    "two_draws": lambda x: torch.randn_like(x) - torch.randn_like(x),
    "integers": lambda x: torch.randint(-2, 5, x.shape),
    "bernoulli": lambda x: torch.bernoulli(x * 0.3),
    "exponential": lambda x: x.clone().exponential_(2.0),
    "geometric": lambda x: x.clone().geometric_(0.3),
    "cauchy": lambda x: x.clone().cauchy_(1.0, 2.0),
    "log_normal": lambda x: x.clone().log_normal_(0.5, 0.7),
    "dropout": lambda x: F.dropout(x, 0.25, True).round(decimals=3),
    "alpha_dropout": lambda x: F.alpha_dropout(x, 0.25, True).round(decimals=2),
    "one_class": lambda x: torch.multinomial(x[:, None] * WEIGHTS, 1),
    "second_class": lambda x: torch.multinomial(x[:, None] * WEIGHTS, 2)[:, 1],
}


@pytest.mark.parametrize("name", DRAWS)
def test_seeded_numbers_have_pytorchs_distribution(on_onert, name):
    torch.manual_seed(0)
    x = torch.ones(COUNT)
    drawn, counter = on_onert(DRAWS[name], (x,), random="seed")(x.numpy(), np.int32([7]))
    assert counter == [8]
    rounded = [np.round(np.float64(y).ravel(), 5) for y in (drawn, DRAWS[name](x).numpy())]
    assert distance(*rounded) < 0.025


def test_neighbours_and_calls_are_unrelated_and_a_seed_repeats(on_onert):
    x = torch.ones(COUNT)
    run = on_onert(lambda x: x * torch.rand_like(x), (x,), random="seed")
    first, second, again = (run(x.numpy(), np.int32([seed]))[0] for seed in (0, 1, 0))
    assert (first == again).all()
    for a, b in [(first, second), (first[1:], first[:-1]), (first[256:], first[:-256])]:
        cells = np.histogram2d(a, b, 8)[0]
        assert ((cells - cells.mean()) ** 2 / cells.mean()).sum() < 120


def test_each_draw_is_an_input(on_onert):
    x = torch.ones(3)
    run = on_onert(lambda x: x + torch.randn(3) * torch.rand(3), (x,), random="input")
    assert run(x.numpy(), np.float32([1, 2, 3]), np.float32([0, 0.5, 0.5]))[0].tolist() == [
        1,
        2,
        2.5,
    ]


def test_the_refusal_names_the_option():
    with pytest.raises(Exception, match="--random input"):
        circlet.convert(Function(torch.randn_like).eval(), (torch.ones(3),))


def detect(boxes, scores):
    keep = torchvision.ops.nms(boxes[scores > 0], scores[scores > 0], 0.5)[:3]
    return boxes[scores > 0][keep], scores[scores > 0][keep]


@pytest.mark.parametrize("scores", [[1, 2, -1, 3, 0], [-1] * 5, [5, 4, 3, 2, 1]])
def test_padded_outputs_come_with_their_count(on_onert, scores):
    boxes = torch.tensor([0.0, 0, 4, 4]) + torch.tensor([0, 0.2, 5, 10, 15])[:, None]
    scores = torch.tensor(scores).float()
    *outputs, count = on_onert(detect, (boxes, scores), pad_outputs=True)(boxes, scores)
    for ours, expected in zip(outputs, detect(boxes, scores), strict=True):
        assert len(ours) == 3 and count == len(expected)
        assert ours[:count].tolist() == expected.tolist() and not ours[count:].any()
