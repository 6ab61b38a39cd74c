"""Turning a trained pipeline into the model that ships inside the package."""

from pathlib import Path

import torch

from ..nn.loss import act_loss
from ..nn.network import Network, Passage
from ..tagger import Tagger
from ..training.styles import restyle
from .convert import BUNDLED_PARTS, fetch_corpus

BUNDLED_SOURCE = Path("spacy_turnda/bundled")


def bundle(tagger: Tagger, folder: Path = BUNDLED_SOURCE) -> None:
    """Calibrate on the dev conversations, and store the weights as int8."""
    passages = [
        Passage(restyle(conversation, style).utterances)
        for part in BUNDLED_PARTS
        for conversation in fetch_corpus(part)["dev"]
        for style in ("plain", "bare")
    ]
    print(f"Temperature: {calibrate(tagger.network, passages):.2f}")
    tagger.save(folder, compact=True)


@torch.no_grad()
def calibrate(network: Network, passages: list[Passage]) -> float:
    """Divide the output layer by the temperature that makes the coded acts most likely."""
    logits = torch.cat([network([passage], exact=True).logits for passage in passages])
    utterances = [utterance for passage in passages for utterance in passage.utterances]
    temperature = min(
        torch.linspace(0.5, 2.5, 41).tolist(),
        key=lambda t: float(act_loss(logits / t, utterances, network.inventory.acts, None)),
    )
    for parameter in network.output.parameters():
        parameter.div_(temperature)
    return temperature
