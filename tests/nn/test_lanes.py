from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from spacy_turnda.nn.backends.lanes import map_in_lanes, run_in_a_lane


@pytest.fixture
def four_threads():
    usual = torch.get_num_threads()
    torch.set_num_threads(4)
    yield
    torch.set_num_threads(usual)


def test_lanes_share_the_threads_and_leave_the_default_alone(four_threads):
    results = map_in_lanes(
        lambda n: (n, torch.get_num_threads(), torch.is_grad_enabled()), range(6)
    )
    assert list(results) == [(n, 2, False) for n in range(6)]
    with ThreadPoolExecutor(1) as new_thread:
        assert new_thread.submit(torch.get_num_threads).result() == torch.get_num_threads() == 4


def test_one_batch_gets_every_thread(four_threads):
    assert list(map_in_lanes(lambda _: torch.get_num_threads(), [0])) == [4]


def test_a_row_of_tiny_steps_leaves_half_the_threads_free(four_threads):
    assert run_in_a_lane(torch.get_num_threads) == 2


def test_a_caller_whose_count_is_not_the_default_keeps_both(four_threads):
    def in_new_thread(function, *arguments):
        with ThreadPoolExecutor(1) as new_thread:
            return new_thread.submit(function, *arguments).result()

    torch.set_num_threads(6)
    in_new_thread(torch.set_num_threads, 5)
    assert run_in_a_lane(torch.get_num_threads) == 3
    assert (torch.get_num_threads(), in_new_thread(torch.get_num_threads)) == (6, 5)
