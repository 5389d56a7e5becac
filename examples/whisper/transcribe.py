"""Convert whisper-tiny with its log-mel front end, and turn a WAV file into text on onert."""

import argparse
import platform
import subprocess
import sys
import wave
from pathlib import Path
from typing import Any

import numpy as np
import torch
from onert.native import libnnfw_api_pybind as nnfw
from transformers import WhisperForConditionalGeneration, WhisperProcessor

MODEL = "openai/whisper-tiny"
RATE = 16_000
SAMPLES = 30 * RATE
PROMPT = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]
MOST_TOKENS = 224


class Listener(torch.nn.Module):
    """Thirty seconds of sound to the encoder's states."""

    def __init__(self, encoder: torch.nn.Module, bands: np.ndarray) -> None:
        super().__init__()
        self.encoder, self.bands = encoder, torch.tensor(bands.T, dtype=torch.float32)

    def forward(self, sound: torch.Tensor) -> Any:
        spectrum = torch.stft(sound, 400, 160, window=torch.hann_window(400), return_complex=True)
        level = (self.bands @ spectrum[..., :-1].abs() ** 2).clamp(min=1e-10).log10()
        return self.encoder((torch.maximum(level, level.max() - 8) + 4) / 4).last_hidden_state


class Writer(torch.nn.Module):
    """The tokens so far, and the encoder's states, to the logits of the next token."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.decoder, self.head = model.model.decoder, model.proj_out

    def forward(self, tokens: torch.Tensor, heard: torch.Tensor) -> Any:
        states = self.decoder(tokens, encoder_hidden_states=heard, use_cache=False)
        return self.head(states.last_hidden_state[:, -1])


def export(model: Any, bands: np.ndarray, folder: Path) -> None:
    listener, sound = Listener(model.model.encoder, bands), torch.zeros(1, SAMPLES)
    torch.export.save(torch.export.export(listener, (sound,)), folder / "listener.pt2")
    inputs = (torch.zeros(1, len(PROMPT), dtype=torch.int64), listener(sound).detach())
    shapes = ({1: torch.export.Dim("tokens", min=2, max=MOST_TOKENS)}, None)
    writer = torch.export.export(Writer(model), inputs, dynamic_shapes=shapes)
    torch.export.save(writer, folder / "writer.pt2")


def read_sound(path: Path) -> np.ndarray:
    """Mono, at 16 kHz, between -1 and 1."""
    with wave.open(str(path)) as file:
        if file.getsampwidth() != 2 or not 0 < file.getnframes() <= 30 * file.getframerate():
            sys.exit(f"{path} must hold up to 30 seconds of 16-bit samples")
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32768
        mono = samples.reshape(-1, file.getnchannels()).mean(1)
        count = len(mono) * RATE // file.getframerate()
    return np.asarray(np.fft.irfft(np.fft.rfft(mono), count) * count / len(mono), np.float32)


def run(path: Path, *inputs: np.ndarray) -> np.ndarray:
    """onert plans its memory for the shapes that it is prepared with."""
    session = nnfw.infer.nnfw_session(str(path), "cpu")
    port = session.input_tensorinfo(0)
    port.dims = list(inputs[0].shape)
    session.set_input_tensorinfo(0, port)
    session.set_prepare_config(nnfw.prepare_config.ENABLE_INTERNAL_OUTPUT_ALLOC)
    session.prepare()
    for index, array in enumerate(inputs):
        session.set_input(index, array)
    session.run()
    return np.array(session.get_output(0))


def transcribe(sound: np.ndarray, prompt: list[int], config: Any, folder: Path) -> list[int]:
    heard = run(folder / "listener.circle", np.pad(sound, (0, SAMPLES - len(sound)))[None])
    tokens = list(prompt)
    while tokens[-1] != config.eos_token_id and len(tokens) < MOST_TOKENS:
        logits = run(folder / "writer.circle", np.array([tokens], np.int64), heard)[0]
        logits[config.suppress_tokens] = -np.inf
        if len(tokens) == len(prompt):
            logits[config.begin_suppress_tokens] = -np.inf
        tokens.append(int(logits.argmax()))
    return tokens


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wav", type=Path, help="up to 30 seconds of English")
    parser.add_argument("--compare", action="store_true", help="fail unless PyTorch agrees")
    parser.add_argument("--circlet", default="circlet", help="the command's path")
    parser.add_argument("--folder", type=Path, default=Path("target/whisper"), help="for the files")
    options = parser.parse_args()

    sound, folder = read_sound(options.wav), options.folder
    processor: Any = WhisperProcessor.from_pretrained(MODEL)
    model: Any = WhisperForConditionalGeneration.from_pretrained(MODEL, dtype=torch.float32)
    if not (folder / "writer.pt2").exists():
        folder.mkdir(parents=True, exist_ok=True)
        export(model, processor.feature_extractor.mel_filters, folder)
    target = "onert_x86" if platform.machine() == "x86_64" else "onert"
    for name in ("listener", "writer"):
        files = [folder / f"{name}.pt2", "-o", folder / f"{name}.circle"]
        subprocess.run([options.circlet, "convert", *files, "--target", target], check=True)

    prompt = processor.tokenizer.convert_tokens_to_ids(PROMPT)
    tokens = transcribe(sound, prompt, model.generation_config, folder)
    text = processor.decode(tokens, skip_special_tokens=True).strip()
    print(f"onert:   {text}")
    if not options.compare:
        return 0
    features = processor(sound, sampling_rate=RATE, return_tensors="pt").input_features
    generated = model.generate(features, language="en", task="transcribe")
    expected = processor.decode(generated[0], skip_special_tokens=True).strip()
    print(f"PyTorch: {expected}")
    return int(text != expected)


if __name__ == "__main__":
    sys.exit(main())
