import pytest
import torch

from tenure.agent.models.references import DistributionModel, SampleModel

VALUES = torch.tensor([1.0, 10.0, 100.0])


@pytest.fixture
def model():
    """Action 0 in state 0 led three times to state 1 and once to state 2, and paid 8 in all. Nothing else was tried."""
    model, zeros = DistributionModel(3, 2), torch.zeros(4, dtype=torch.int64)
    model.learn(zeros, zeros, torch.tensor([0.0, 1, 2, 5]), torch.tensor([1, 1, 2, 1]))
    return model


def test_a_backup_by_hand(model):
    assert model.backed_up(VALUES, 0.5).tolist() == [[8 / 4 + 0.5 * (0.75 * 10 + 0.25 * 100), 0], [0, 0], [0, 0]]


def test_many_samples_approach_the_distribution_and_one_does_not(model):
    samples, generator, exact = SampleModel(model), torch.Generator().manual_seed(0), model.backed_up(VALUES, 0.5)
    assert (samples.backed_up(VALUES, 0.5, 40_000, generator) - exact).abs().max() < 0.4  # four standard errors
    assert (samples.backed_up(VALUES, 0.5, 1, generator) - exact).abs().max() > 10


def test_what_was_never_tried_stays_where_it_is(model):
    assert SampleModel(model).sample(5, torch.Generator())[:, 1].tolist() == [[state] * 5 for state in range(3)]
