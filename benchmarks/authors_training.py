"""Utterances a second when training on SwDA as He et al. (2021) do.

RoBERTa-base runs whole in float32 at every step, on a chunk that is padded to its longest
utterance. Its top layer and a two-layer Bi-GRU are tuned with Adam.
"""

import argparse
import random
import time

import torch
from texts import ROOT
from transformers import AutoModel, AutoTokenizer

from spacy_turnda.corpora import read_corpus
from spacy_turnda.nn.turns import take_turns
from spacy_turnda.training.styles import STYLES, styler


class Model(torch.nn.Module):
    def __init__(self, encoder: str, acts: int) -> None:
        super().__init__()
        self.encoder = AutoModel.from_pretrained(encoder, dtype="float32").requires_grad_(False)
        self.encoder.encoder.layer[-1].requires_grad_(True)
        width = self.encoder.config.hidden_size
        self.turns = torch.nn.Embedding(2, width)
        self.gru = torch.nn.GRU(width, width // 2, 2, dropout=0.5, bidirectional=True)
        self.output = torch.nn.Linear(width, acts)

    def forward(self, tokens: dict, turns: torch.Tensor) -> torch.Tensor:
        vectors = self.encoder(**tokens).last_hidden_state[:, 0]
        return self.output(self.gru(vectors + self.turns(turns))[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--encoder", default="FacebookAI/roberta-base")
    parser.add_argument("--style", choices=STYLES, default="plain")
    parser.add_argument("--chunk", type=int, default=128)
    parser.add_argument("--steps", type=int, help="default: 4, or 60 on a GPU")
    options = parser.parse_args()
    device, size = options.device, options.chunk
    steps = options.steps or (60 if device == "cuda" else 4)

    talks = [talk.utterances for talk in read_corpus("swda", ROOT / "assets")["train"]]
    acts = list({utterance.act for talk in talks for utterance in talk})
    chunks = [talk[n : n + size] for talk in talks for n in range(0, len(talk) - size + 1, size)]
    random.Random(0).shuffle(chunks)
    tokenizer = AutoTokenizer.from_pretrained(options.encoder)
    model = Model(options.encoder, len(acts)).to(device).train()
    optimizer = torch.optim.Adam([p for p in model.parameters() if p.requires_grad], 1e-4)

    def tokenize(chunk: list):
        texts = [styler("swda-train-0", options.style)(utterance.text) for utterance in chunk]
        return tokenizer(texts, padding=True, truncation=True, return_tensors="pt")

    def step(chunk: list) -> int:
        """Returns the padded length."""
        tokens = tokenize(chunk).to(device)
        turns = [turn.label for turn in take_turns([u.speaker for u in chunk], None)]
        gold = torch.tensor([acts.index(utterance.act) for utterance in chunk], device=device)
        logits = model(tokens, torch.tensor(turns, device=device))
        loss = torch.nn.functional.cross_entropy(logits, gold)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        loss.item()  # Waits for a GPU to finish.
        return tokens["input_ids"].shape[1]

    # A step's cost follows its padded length, so a few steps are taken at evenly spaced ranks.
    ranked = sorted(chunks[:200], key=lambda chunk: tokenize(chunk)["input_ids"].shape[1])
    timed = [ranked[(2 * n + 1) * len(ranked) // (2 * steps)] for n in range(steps)]
    step(chunks[-1] if device == "cuda" else chunks[-1][:8])
    start = time.perf_counter()
    lengths = [step(chunk) for chunk in timed]
    rate = steps * size / (time.perf_counter() - start)
    print(f"{rate:,.1f} utterances/s in {steps} steps, padded to {sum(lengths) / steps:.0f} tokens")


if __name__ == "__main__":
    main()
