"""The mathematics of a step of learning: gradients against torch, and the optimizer on paper."""

import numpy as np
import pytest
import torch
from twin import VERSIONS, Twin, mid_game, random_weights

from marbles_agents.value.features import ROWS
from marbles_agents.value.move_inputs import move_inputs
from marbles_agents.value.network import ERROR, HEAD
from marbles_agents.value.weights import FIRST, SECOND, Weights
from marbles_envs import InputError, load_rules
from marbles_training import load_recipe
from marbles_training.job.algorithm import Job
from marbles_training.job.ranks import Ranks
from marbles_training.td.games import SAMPLE
from marbles_training.td.model import ERROR_WEIGHT, HEAD_RATE, HIDDEN_RATE, Model
from marbles_training.td.update import CHUNK, backward, head_parts, orthogonalised, step_rows

WIDTH, BATCH = 128, np.arange(CHUNK + 100)[::-1].copy()


def samples_of(inputs, teams=2):
    """From lists of inputs, which -1 may pad."""
    samples = np.zeros(len(inputs), SAMPLE)
    for sample, own in zip(samples, inputs, strict=True):
        active = [row for row in own if row >= 0]
        sample["active"][: len(active)], sample["count"], sample["teams"] = active, len(active), teams
    return samples


def lesson(rules, version):
    """A model, samples with targets near its own chances, and a twin that has torch's gradients for them."""
    rules, weights = load_rules(rules), random_weights(2, WIDTH, version=version)
    inputs = move_inputs(mid_game(rules, 200)[0], rules, weights.groups).inputs[: len(BATCH)]
    twin = Twin(weights)
    outputs = twin.outputs(inputs)
    logits = outputs[:, : rules.teams]
    target = (logits.detach() + torch.tensor(np.random.default_rng(0).normal(0.5, 2, logits.shape))).softmax(1)
    loss = torch.nn.functional.cross_entropy(logits, target, reduction="sum")
    own = logits.detach().softmax(1)[:, 0]
    if version == SECOND:  # its last output learns a share of the step to the target, in log odds
        size = (0.4 * (own - target[:, 0]).abs() / (own * (1 - own) + 0.02)).clamp(max=1)
        loss = loss + ERROR_WEIGHT * ((outputs[:, ERROR] - size) ** 2).sum() / 2
    twin.sums.retain_grad()
    loss.backward()
    twin.squared_errors = float(((own - target[:, 0]) ** 2).sum())
    samples = samples_of(inputs, rules.teams)
    samples["target"][:, : rules.teams] = target.numpy()
    model = Model(version, weights.groups, WIDTH, 2 * CHUNK, Job(load_recipe(algorithm="td"), Ranks(), []))
    model.begin(np.random.default_rng(0), weights)
    return model, samples, twin


def gradient(twin, name):
    return twin.parameters[name].grad.numpy()


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("rules", ["tock", "jokers-solo"])
def test_the_kernels_gradients_are_torchs(rules, version):
    model, samples, twin = lesson(rules, VERSIONS[version])
    units, totals = np.zeros((len(BATCH), WIDTH), np.float32), np.zeros((2, len(model.head) + 4 * WIDTH), np.float32)
    network = model.playing.embedding, model.playing.head, model.head, ERROR_WEIGHT * (twin.version == SECOND)
    backward(*network, samples, BATCH, np.arange(2), units, totals)
    head, rest = np.split(totals.sum(axis=0), [len(model.head)])
    for name, found in head_parts(head).items():
        expected = gradient(twin, name)
        np.testing.assert_allclose(found[tuple(map(slice, expected.shape))], expected, rtol=1e-3, atol=1e-3)
        assert np.abs(expected).max() > 0.1
    assert head_parts(head)["out"][ERROR].any() == (twin.version == SECOND)
    at_sums = twin.sums.grad.numpy()
    np.testing.assert_allclose(units, at_sums[BATCH], atol=1e-5)
    sums = twin.first.detach().numpy().sum(axis=0), at_sums.sum(axis=0), (at_sums**2).sum(axis=0)
    np.testing.assert_allclose(
        rest[: 3 * WIDTH + 1], [*np.concatenate(sums), twin.squared_errors], rtol=1e-3, atol=1e-3
    )


@pytest.mark.parametrize("version", VERSIONS)
def test_a_rows_first_step_is_its_gradient_brought_to_a_root_mean_square_of_the_rate(version):
    model, samples, twin = lesson("tock", VERSIONS[version])
    of_rows = gradient(twin, "embedding")
    if twin.version == SECOND:  # centred, but for the bias; and a unit with large gradients has a small gain
        at_sums = twin.sums.grad.numpy()
        uses = np.bincount(np.concatenate([one["active"][1 : one["count"]] for one in samples]), minlength=ROWS)
        squares = (at_sums**2).mean(axis=0)
        of_rows = (of_rows - np.outer(uses, at_sums.mean(axis=0))) * 0.2 / np.sqrt(squares / squares.mean() + 0.05)
    before = model.embedding.copy()
    assert model.step(samples, BATCH, 0.01) == pytest.approx(twin.squared_errors, rel=1e-3)
    size = np.sqrt((of_rows**2).mean(axis=1, keepdims=True))
    np.testing.assert_allclose(model.embedding - before, -0.01 * of_rows / (size + 1e-3), atol=2e-4)
    assert 300 < (size > 0).sum() < ROWS
    assert np.abs(model.playing.embedding - model.embedding * twin.version.scale).max() <= 0.5


def test_the_centred_step_and_the_gain_on_paper():
    samples = samples_of([[0, 1, 2], [0, 1, 3, 4]])
    unit_gradients = np.tile(np.float32([[5, 2], [1, 4]]), 32)  # for each sample, of the even units and the odd ones
    mean, gain = np.tile(np.float32([3, 3]), 32), np.tile(np.float32([3.5, 1]), 32)
    weights, moments, embedding = np.zeros((6, 64), np.float32), np.zeros((6, 2), np.float32), np.zeros((6, 64), "i2")
    weights[4], moments[5] = 1.5, [1, 1]
    room = np.zeros(6, np.int32), np.zeros(8, np.uint16)
    state = weights, moments, embedding, mean, gain
    step_rows(samples, np.arange(2), unit_gradients, np.arange(6), 1.0, 100, 2.0, *state, *room)
    # The bias has (6, 6) times the gain. Row 1 is in every sample, so centring leaves it nothing.
    # Row 2 has (2, -1) times the gain, which is (7, -1), with a root mean square of 5.
    # Row 4 stops at the largest weight, and row 5 is in no sample.
    expected = [np.array([-21, -6]) / np.sqrt(238.5), [0, 0], [-1.4, 0.2], [1.4, -0.2], [2, 1.3], [0, 0]]
    assert weights == pytest.approx(np.tile(expected, 32), abs=1e-3)
    assert embedding[2:5, :2].tolist() == [[-140, 20], [140, -20], [200, 130]]
    assert moments[[2, 5]] == pytest.approx(np.array([[0.25, 0.01], [0.99, 1]]))


@pytest.mark.parametrize("columns", [64, 192])
def test_orthogonalising_keeps_the_directions_and_evens_out_their_sizes(columns):
    random = np.random.default_rng(0)
    left, right = (np.linalg.qr(random.normal(size=(rows, HEAD)))[0] for rows in (HEAD, columns))
    sizes = np.append(np.geomspace(100, 1, HEAD - 4), np.zeros(4))
    evened = left.T @ orthogonalised((left * sizes @ right.T).astype(np.float32)) @ right
    assert np.abs(evened - np.diag(np.diag(evened))).max() < 1e-3
    assert np.diag(evened) == pytest.approx(1.0 * (sizes > 0), abs=0.33)
    assert not orthogonalised(np.zeros((HEAD, columns), np.float32)).any()


def head_step(version, rate):
    model, samples, twin = lesson("tock", version)
    before = model.head.copy()
    model.step(samples, BATCH, rate / HEAD_RATE)
    return head_parts(model.head - before), twin


def adams_first_step(of_part, rate):
    return -rate * 0.1 * of_part / (np.sqrt(0.001) * np.abs(of_part) + 1e-3)


def test_version_1_steps_its_whole_head_by_adam():
    change, twin = head_step(FIRST, 0.01)
    for name, part in change.items():
        expected = adams_first_step(gradient(twin, name), 0.01)
        np.testing.assert_allclose(part[tuple(map(slice, expected.shape))], expected, atol=1e-4)


def test_version_2_steps_its_hidden_layer_by_muon_and_only_the_bias_moves_a_unit_for_the_mean_input():
    change, twin = head_step(SECOND, 0.01)
    mean = twin.first.detach().numpy().mean(axis=0)
    centred = gradient(twin, "hidden") - np.outer(gradient(twin, "bias"), mean)
    expected = -0.01 * HIDDEN_RATE * np.sqrt(WIDTH) * orthogonalised(centred.astype(np.float32))
    np.testing.assert_allclose(change["hidden"], expected, atol=1e-4)
    change["bias"] += change.pop("hidden") @ mean
    for name, part in change.items():
        np.testing.assert_allclose(part, adams_first_step(gradient(twin, name), 0.01), atol=1e-4)


def test_no_learning_rate_takes_the_weights_beyond_what_may_be_loaded():
    model, samples, _ = lesson("tock", SECOND)
    for _ in range(3):
        model.step(samples, BATCH, 1000.0)
    model.average()
    assert np.abs(model.playing.embedding).max() == SECOND.largest
    for weights in (model.playing, model.averaged()):
        assert Weights.from_tensors(weights.tensors()).version == SECOND


def test_a_loss_that_is_no_number_stops_the_run():
    model, samples, _ = lesson("tock", SECOND)
    samples["target"][0] = np.nan
    with np.errstate(invalid="ignore"):
        model.step(samples, BATCH, 0.01)
    with pytest.raises(InputError, match="NaN or infinite"):
        model.average()
