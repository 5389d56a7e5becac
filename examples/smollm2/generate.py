"""Export SmolLM2-135M with a KV cache, quantise it with Circlet, and generate text on onert."""

import argparse
import platform
import pydoc_data.topics
import subprocess
import sys
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from onert.native import libnnfw_api_pybind as nnfw
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.integrations.executorch import TorchExportableModuleWithStaticCache

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CACHE_LENGTH = 256
COMPARED_TOKENS = 32


def export(model: Any, path: Path) -> None:
    """Save a step of any length. Its cache is in buffers, which Circlet turns into state."""
    model.generation_config.update(use_cache=True, cache_implementation="static")
    step = TorchExportableModuleWithStaticCache(model, batch_size=1, max_cache_len=CACHE_LENGTH)
    inputs = {"input_ids": torch.tensor([[1, 2, 3]]), "cache_position": torch.arange(3)}
    length = torch.export.Dim("length", max=CACHE_LENGTH - 1)
    shapes = {"input_ids": {1: length}, "cache_position": {0: length}}
    torch.export.save(torch.export.export(step, (), inputs, dynamic_shapes=shapes), path)
    model.generation_config.cache_implementation = None


def save_samples(tokenizer: Any, path: Path) -> None:
    """One call to calibrate with: a chat about some prose that comes with Python."""
    prose = " ".join(pydoc_data.topics.topics["objects"].split())
    chat = [
        {"role": "user", "content": "What is an object?"},
        {"role": "assistant", "content": prose},
    ]
    ids = tokenizer.apply_chat_template(chat, return_dict=False)[: CACHE_LENGTH - 1]
    np.savez(path, input_ids=[[ids]], cache_position=[np.arange(len(ids))])


class Decoder:
    """The converted step on onert: (tokens, positions, *state) -> (logits, *state)."""

    def __init__(self, path: Path) -> None:
        self.path, self.position, self.length = path, 0, 0
        self.state: list[np.ndarray] = []

    def prepare(self, length: int) -> None:
        """onert plans its memory for the shapes that it is prepared with."""
        # Its Python wrapper refuses state without dimensions; the binding under it does not.
        self.session, self.length = nnfw.infer.nnfw_session(str(self.path), "cpu"), length
        for index, shape in enumerate([[1, length], [length]]):
            port = self.session.input_tensorinfo(index)
            port.dims = shape
            self.session.set_input_tensorinfo(index, port)
        self.session.set_prepare_config(nnfw.prepare_config.ENABLE_INTERNAL_OUTPUT_ALLOC)
        self.session.prepare()
        ports = [self.session.input_tensorinfo(i) for i in range(2, self.session.input_size())]
        self.state = self.state or [np.zeros(port.dims[: port.rank], port.dtype) for port in ports]

    def step(self, tokens: list[int]) -> int:
        """Feed the tokens in one call, and return the likeliest next one."""
        if len(tokens) != self.length:
            self.prepare(len(tokens))
        positions = self.position + np.arange(len(tokens), dtype=np.int64)
        inputs = [np.array([tokens], np.int64), positions, *self.state]
        for index, array in enumerate(inputs):
            self.session.set_input(index, array)
        self.session.run()
        outputs = range(self.session.output_size())
        logits, *self.state = (np.array(self.session.get_output(index)) for index in outputs)
        self.position += len(tokens)
        return int(logits[0, -1].argmax())

    def generate(self, prompt: list[int], end: int) -> Iterator[int]:
        """Greedy tokens, up to the `end` token or a full cache."""
        likeliest = self.step(prompt)
        yield likeliest
        while likeliest != end and self.position < CACHE_LENGTH:
            likeliest = self.step([likeliest])
            yield likeliest


def agrees_with_pytorch(model: Any, prompt: list[int], tokens: list[int]) -> bool:
    ids = torch.tensor([prompt])
    generated = model.generate(
        ids, attention_mask=torch.ones_like(ids), do_sample=False, max_new_tokens=len(tokens)
    )
    expected: list[int] = generated[0, len(prompt) :].tolist()
    same = sum(ours == theirs for ours, theirs in zip(tokens, expected, strict=False))
    print(f"{same} of the first {len(tokens)} tokens equal PyTorch's")
    return tokens == expected


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", default="Explain what a compiler does.")
    parser.add_argument("--tokens", type=int, default=64, help="the most tokens to generate")
    parser.add_argument("--weights", choices=["4", "8", "32"], default="4", help="32 keeps floats")
    parser.add_argument(
        "--compare",
        action="store_true",
        help=f"fail unless the first {COMPARED_TOKENS} tokens equal PyTorch's",
    )
    parser.add_argument("--circlet", default="circlet", help="the command's path")
    parser.add_argument("--folder", type=Path, default=Path("target/smollm2"), help="for the files")
    options = parser.parse_args()

    tokenizer: Any = AutoTokenizer.from_pretrained(MODEL)
    chat = [{"role": "user", "content": options.prompt}]
    prompt = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_dict=False)
    if len(prompt) >= CACHE_LENGTH:
        parser.error(f"the prompt has {len(prompt)} tokens, and the cache holds {CACHE_LENGTH}")

    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    program, circle = options.folder / "steps.pt2", options.folder / "steps.circle"
    if not program.exists():
        options.folder.mkdir(parents=True, exist_ok=True)
        export(model, program)
    target = "onert_x86" if platform.machine() == "x86_64" else "onert"
    command = [options.circlet, "convert", program, "-o", circle, "--target", target]
    if options.weights != "32":
        save_samples(tokenizer, options.folder / "samples.npz")
        command += ["--weights", options.weights, "--calibrate", options.folder / "samples.npz"]
    with (options.folder / "report.txt").open("w") as report:
        subprocess.run(command, stdout=report, check=True)

    decoder, start = Decoder(circle), time.perf_counter()
    tokens = list(islice(decoder.generate(prompt, tokenizer.eos_token_id), options.tokens))
    seconds = time.perf_counter() - start
    print(tokenizer.decode(tokens, skip_special_tokens=True))
    print(f"a prompt of {len(prompt)} tokens and {len(tokens)} more in {seconds:.1f} s on onert")
    if options.compare and not agrees_with_pytorch(model, prompt, tokens[:COMPARED_TOKENS]):
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
