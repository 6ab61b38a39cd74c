import copy

import pytest
import torch

from spacy_turnda import Utterance
from spacy_turnda.nn.network import Passage
from spacy_turnda.pipeline.component import find_component
from spacy_turnda.tagger import Scheme
from spacy_turnda.tagger.storage import dump_model, load_model

pytestmark = pytest.mark.gpu

SAID = [Utterance("did it arrive? " * (n % 5) + "yes", "AAB"[n % 3]) for n in range(30)]
PASSAGES = [Passage(SAID[:7]), Passage(SAID[7:8]), Passage(SAID[8:])]


@pytest.fixture(params=[{}, {"window": 32}, {"gru_layers": 2}], ids=str)
def networks(request, make_pipeline):
    on_cpu = find_component(make_pipeline(**request.param)).tagger.network.cpu()
    return on_cpu, copy.deepcopy(on_cpu).cuda()


@pytest.mark.parametrize("exact, tolerance", [(True, 2e-3), (False, 0.05)])
def test_scores_match_the_cpu(networks, exact, tolerance):
    on_cpu, on_gpu = networks
    with torch.no_grad():
        expected = on_cpu(PASSAGES, exact=True).logits.softmax(1)
        scores = on_gpu(PASSAGES, exact=exact).logits.softmax(1).cpu()
    torch.testing.assert_close(scores, expected, atol=tolerance, rtol=0)


def test_gradients_match_the_cpu(networks):
    gradients = []
    for network in networks:
        network(PASSAGES, exact=True).logits.log_softmax(1)[:, 0].mean().backward()
        gradients.append({name: p.grad.to_dense().cpu() for name, p in network.named_parameters()})
    torch.testing.assert_close(*gradients, atol=5e-3, rtol=0.01)


def test_a_training_pass_reaches_every_weight(networks):
    _, on_gpu = networks
    on_gpu(PASSAGES, drop=0.1).logits.log_softmax(1)[:, 0].mean().backward()
    assert all(p.grad.isfinite().all() and p.grad.any() for p in on_gpu.parameters())


def test_a_network_saved_on_a_gpu_loads_on_a_cpu(networks):
    on_cpu, on_gpu = networks
    loaded, _ = load_model(dump_model(on_gpu, Scheme()))
    torch.testing.assert_close(loaded.state_dict(), on_cpu.state_dict(), atol=0, rtol=0)
