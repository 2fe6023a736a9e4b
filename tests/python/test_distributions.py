"""Random operators: their distributions, their shapes and types, and seeding."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import stats

import remx
from goodness_of_fit import LEAST_CHANCE, assert_counts_follow, assert_follows
from reference.folder import read_arrays
from reference.symbols import sym, traced
from small_graph import N, W

internal = sym._internal
COUNT = 100_000

LEGACY = [
    ("uniform", {"low": -2, "high": 5}, stats.uniform(-2, 7)),
    ("normal", {"loc": 3, "scale": 0.5}, stats.norm(3, 0.5)),
    ("exponential", {"lam": 4}, stats.expon(scale=0.25)),
    *(("gamma", {"alpha": a, "beta": 2}, stats.gamma(a, scale=2)) for a in (0.3, 1, 7.5)),
    *(("poisson", {"lam": mean}, stats.poisson(mean)) for mean in (0.2, 9.5, 10, 300, 1e6)),
    ("negative_binomial", {"k": 3, "p": 0.2}, stats.nbinom(3, 0.2)),
    ("generalized_negative_binomial", {"mu": 6, "alpha": 0.5}, stats.nbinom(2, 0.25)),
    ("generalized_negative_binomial", {"mu": 6, "alpha": 0}, stats.poisson(6)),
]
NUMPY = [
    ("uniform", (1.0, 4.0), stats.uniform(1, 3)),
    ("normal", (1.0, 2.0), stats.norm(1, 2)),
    ("logistic", (1.0, 2.0), stats.logistic(1, 2)),
    ("gumbel", (1.0, 2.0), stats.gumbel_r(1, 2)),
    ("gamma", (2.5, 3.0), stats.gamma(2.5, scale=3)),
    ("exponential", (3.0,), stats.expon(scale=3)),
    ("rayleigh", (3.0,), stats.rayleigh(scale=3)),
    ("weibull", (1.5,), stats.weibull_min(1.5)),
    ("pareto", (3.0,), stats.lomax(3)),
    ("power", (2.5,), stats.powerlaw(2.5)),
]


@pytest.fixture(autouse=True)
def seeded(rng):
    remx.seed(rng.integers(2**63))


def draw(graph, *outputs):
    """remx's draws, which must have the shapes and types of MXNet's."""
    saved = graph.save(*outputs)
    options = {"shapes": graph.symbolic_shapes()} if graph.symbolic else {}
    results = saved.load(**options).run(saved.inputs)
    expected = saved.expected()
    assert [(x.dtype, x.shape) for x in results] == [(x.dtype, x.shape) for x in expected]
    return results


def constant(graph, values):
    return graph.input(*np.shape(values), draw=lambda _: values)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_distributions_with_fixed_parameters(graph, dtype):
    outputs = [
        getattr(internal, f"_random_{name}")(shape=(COUNT,), dtype=dtype, **parameters)
        for name, parameters, _ in LEGACY
    ]
    for samples, (_, _, distribution) in zip(draw(graph, *outputs), LEGACY, strict=True):
        assert_follows(samples, distribution)


def test_distributions_with_a_parameter_for_each_row(graph):
    for name in dict.fromkeys(case[0] for case in LEGACY):
        cases = [case for case in LEGACY if case[0] == name]
        columns = np.transpose([list(parameters.values()) for _, parameters, _ in cases])
        tensors = [graph.weight(column) for column in columns]
        (rows,) = draw(graph, getattr(sym, f"sample_{name}")(*tensors, shape=(COUNT // 4, 2)))
        for samples, (_, _, distribution) in zip(rows, cases, strict=True):
            assert_follows(samples, distribution)


def test_draws_like_a_tensor(any_graph):
    like = any_graph.input(N, W, 2000)
    cases = {name: (parameters, distribution) for name, parameters, distribution in LEGACY}
    outputs = [
        getattr(sym.random, f"{name}_like")(like, **parameters)
        for name, (parameters, _) in cases.items()
    ]
    for samples, (_, distribution) in zip(draw(any_graph, *outputs), cases.values(), strict=True):
        assert_follows(samples, distribution)


def test_numpy_distributions(numpy_graph):
    outputs = [
        getattr(sym.np.random, name)(*parameters, size=(COUNT // 2, 2))
        for name, given, _ in NUMPY
        for parameters in (given, [constant(numpy_graph, [x, x]) for x in given])
    ]
    for index, samples in enumerate(draw(numpy_graph, *outputs)):
        assert_follows(samples, NUMPY[index // 2][2])


def test_numpy_sizes_and_bernoulli(numpy_graph):
    means, chance = constant(numpy_graph, [[0], [50]]), constant(numpy_graph, [0.3])
    before, broadcast, _, *coins = draw(
        numpy_graph,
        sym.npx.random.normal_n(means, 1.0, batch_shape=(COUNT,)),
        sym.np.random.uniform(means, numpy_graph.input(3, draw=numpy_graph.uniform(51, 52))),
        sym.np.random.normal(),
        sym.npx.random.bernoulli(prob=0.3, size=(COUNT,), dtype="int32"),
        sym.npx.random.bernoulli(prob=chance, size=(COUNT,)),
        sym.npx.random.bernoulli(logit=float(np.log(3 / 7)), size=(COUNT,)),
    )
    assert_follows(before[:, 1], stats.norm(50))
    assert (broadcast[1] > 50).all()
    for samples in coins:
        assert_follows(samples, stats.bernoulli(0.3))


def test_integers(graph):
    small, large = draw(
        graph,
        sym.random.randint(-3, 4, shape=(COUNT,)),
        sym.random.randint(5, 3 << 40, shape=(COUNT,), dtype="int64"),
    )
    assert_counts_follow(np.bincount(small + 3), [1 / 7] * 7)
    assert_follows(large, stats.randint(5, 3 << 40))


def test_categorical(any_graph):
    table = np.array([[0.125, 0, 0.375, 0.5, 0], [0, 0.25, 0.25, 0.25, 0.25]])
    rows = constant(any_graph, table)
    both = sym.sample_multinomial(rows, shape=COUNT, get_prob=True)
    single = sym.sample_multinomial(constant(any_graph, [0, 1]), dtype="float32")
    positions, logarithms, one = draw(any_graph, both[0], both[1], single)
    for drawn, logarithm, row in zip(positions, logarithms, table, strict=True):
        assert_counts_follow(np.bincount(drawn, minlength=5), row)
        np.testing.assert_allclose(logarithm, np.log(row[drawn]), rtol=1e-6)
    assert one == 1


def test_numpy_multinomial_and_choice(numpy1_graph):
    table = [0.125, 0, 0.375, 0.5]
    weights, random = constant(numpy1_graph, table), sym.np.random
    counts, plain, weighted, distinct, possible = draw(
        numpy1_graph,
        sym.operator("_npi_multinomial", n=20, pvals=table, size=(COUNT // 10,)),
        random.choice(6, size=(COUNT,)),
        random.choice(4, size=(COUNT // 2, 2), p=weights.as_numpy()),
        random.choice(5000, size=(2000,), replace=False),
        random.choice(4, size=(3,), p=weights.as_numpy(), replace=False),
    )
    assert (counts.sum(axis=1) == 20).all()
    assert_follows(counts[:, 2], stats.binom(20, 0.375))
    assert_counts_follow(np.bincount(plain), [1 / 6] * 6)
    assert_counts_follow(np.bincount(weighted.ravel()), table)
    assert len(set(distinct)) == 2000
    assert_follows(distinct[:500], stats.randint(0, 5000))
    assert sorted(possible) == [0, 2, 3]


def test_shuffle_gives_every_order_equally_often(graph):
    saved = graph.save(sym.shuffle(constant(graph, np.arange(8).reshape(4, 2))))
    model = saved.load()
    orders, counts = np.unique(
        [model.run(saved.inputs)[0] for _ in range(6000)], axis=0, return_counts=True
    )
    assert (np.sort(orders, axis=1) == saved.inputs["data"]).all()
    assert_counts_follow(counts, [1 / 24] * 24)


def test_unique_zipfian(graph):
    drawn = internal._sample_unique_zipfian(range_max=50, shape=(5000, 20))
    saved = graph.save(drawn[0], drawn[1])
    (samples, tries), (expected, expected_tries) = saved.load().run({}), saved.expected()
    assert all(len(set(row)) == 20 for row in samples)
    for ours, theirs in [
        (samples[:, 0], expected[:, 0]),
        (samples[:, -1], expected[:, -1]),
        (tries, expected_tries),
    ]:
        assert stats.ks_2samp(ours, theirs).pvalue > LEAST_CHANCE


def test_dropout_that_is_always_on(any_graph):
    x = any_graph.input(N, W, 4000, draw=np.ones)
    each, shared = draw(
        any_graph,
        sym.Dropout(x, p=0.2, mode="always"),
        sym.Dropout(x, p=0.5, mode="always", axes=(1,)),
    )
    assert set(np.unique(each)) == {0, 1.25}
    assert_follows(each > 0, stats.bernoulli(0.8))
    assert (shared == shared[:, :1]).all()
    assert_follows(shared[:, 0] / 2, stats.bernoulli(0.5))


def test_consumers_decide_an_open_shape(any_graph):
    zeros = any_graph.input(N, 20_000, draw=np.zeros)
    saved = any_graph.save(zeros)
    noises = [sym.random.normal(shape=(0, 20_000)), sym.random.normal()]
    saved.oracle.write_symbol([zeros + noise for noise in noises], saved.symbol)
    for samples in saved.load(shapes=any_graph.symbolic_shapes()).run(saved.inputs):
        assert_follows(samples, stats.norm())


@pytest.mark.parametrize("is_log", [False, True])
def test_densities(any_graph, is_log):
    def between(low, high, *shape):
        return any_graph.input(*shape, draw=any_graph.uniform(low, high))

    x, counts = between(0.1, 3, N, W), any_graph.input(N, W, draw=any_graph.integers(0, 9))
    a, b = between(1, 3, N), between(0.2, 0.8, N)
    cases = {
        "uniform": (x, b, a),
        "normal": (x, a, b),
        "gamma": (x, a, b),
        "exponential": (between(0.1, 3, N), a),
        "poisson": (counts, a),
        "negative_binomial": (counts, a, b),
        "generalized_negative_binomial": (counts, a, b),
        "dirichlet": (sym.softmax(between(0, 2, N, W, 3)), between(0.5, 3, N, 3)),
    }
    any_graph.check(
        *(getattr(sym, f"random_pdf_{name}")(*args, is_log=is_log) for name, args in cases.items()),
        flat=True,
    )


def test_parameter_out_of_range(graph, oracle):
    saved = graph.save(constant(graph, [-1, np.nan, np.inf, 2]))
    means = sym.var("data")
    oracle.write_symbol([sym.sample_poisson(means), sym.sample_gamma(means, means)], saved.symbol)
    for samples in saved.load().run(saved.inputs):
        assert list(np.isfinite(samples)) == [False, False, False, True]
    oracle.write_symbol([means + sym.random.normal(scale=-1, shape=4)], saved.symbol)
    with pytest.raises(remx.Error, match="attribute 'scale' is out of range at -1"):
        saved.load()


def test_numpy_parameter_out_of_range_fails_the_run(numpy1_graph):
    model = numpy1_graph.save(sym.np.random.normal(0.0, constant(numpy1_graph, [1, 2]))).load()
    with pytest.raises(remx.Error, match="parameter 'scale' is out of range"):
        model([1, -2])


@pytest.fixture
def noisy(graph):
    """Equal nodes, whose only inputs are constants."""
    noises = [sym.random.normal(shape=(300, 300)) for _ in range(2)]
    return graph.save(*noises, sym.random.gamma(0.5, shape=(300, 300)))


def run_seeded(model, seed):
    remx.seed(seed)
    return np.array([model.run({}) for _ in range(2)])


def test_nodes_calls_and_neighbours_are_independent(noisy):
    (first, second, _), (again, _, _) = run_seeded(noisy.load(), 1)
    streams = [first, second, again, np.roll(first, 1, 0), np.roll(first, 1, 1)]
    correlations = np.corrcoef(np.reshape(streams, (5, -1)))
    np.testing.assert_allclose(correlations, np.eye(5), atol=5 / 300)


def test_each_round_of_a_loop_draws_anew(graph):
    def step(x, states):
        return x + sym.random.normal(shape=(COUNT,)), states

    zeros = graph.input(3, COUNT, draw=np.zeros)
    (rounds,) = draw(graph, sym.contrib.foreach(traced(step), zeros, [graph.input(1)])[0])
    np.testing.assert_allclose(np.cov(rounds), np.eye(3), atol=0.03)


def test_seed_decides_the_draws_on_any_threads(noisy):
    model = noisy.load(threads=1)
    expected = run_seeded(model, 7)
    assert not np.array_equal(run_seeded(model, 8), expected)
    np.testing.assert_array_equal(run_seeded(noisy.load(threads=3), 7), expected)
    with ThreadPoolExecutor(4) as pool:
        for drawn in pool.map(run_seeded, [model] * 8, [7] * 8):
            np.testing.assert_array_equal(drawn, expected)


def test_unseeded_threads_and_their_forks_draw_their_own(noisy, device):
    if device != "cpu":
        pytest.skip("CUDA cannot be used in a child that was forked after its first use")
    model = noisy.load(threads=1)

    def draw_around_a_fork():
        first = model.run({})[0].tobytes()[:64]
        reader, writer = os.pipe()
        if not (child := os.fork()):
            os.write(writer, model.run({})[0].tobytes()[:64])
            os._exit(0)
        os.waitpid(child, 0)
        os.close(writer)
        with os.fdopen(reader, "rb") as pipe:
            return [first, pipe.read(), model.run({})[0].tobytes()[:64]]

    drawn = []
    for _ in range(2):
        with ThreadPoolExecutor(1) as pool:
            drawn += pool.submit(draw_around_a_fork).result()
    assert len(set(filter(None, drawn))) == 6


def test_commands_take_a_seed(noisy, tmp_path):
    module = noisy.compile(tmp_path / "model.remx")
    expected = run_seeded(remx.load(module), 5)[0]
    for command in (["remx-run", module], ["remx", "run", noisy.symbol]):
        subprocess.run([*command, "--seed", "5", "-o", tmp_path / "out.npz"], check=True)
        np.testing.assert_array_equal(list(read_arrays(tmp_path / "out.npz").values()), expected)


def threefry(key, counter):
    """Threefry-2x32-20, on pairs of words."""
    schedule = [*key, key[0] ^ key[1] ^ 0x1BD11BDA]
    x, y = counter[0] + key[0], counter[1] + key[1]
    for group in range(1, 6):
        for turn in (13, 15, 26, 6) if group % 2 else (17, 29, 16, 24):
            x, y = (x + y) % 2**32, y % 2**32
            y = (y << turn | y >> 32 - turn) ^ x
        x, y = x + schedule[group % 3], y + schedule[(group + 1) % 3] + group
    return x % 2**32, y % 2**32


def test_generator_is_threefry(graph):
    # The published first outputs of Threefry and of SplitMix64, from all zeros.
    assert threefry((0, 0), (0, 0)) == (0x6B200159, 0x99BA4EFE)
    key = divmod(0xE220A8397B1DCDAF, 2**32)[::-1]
    model = graph.save(sym.random.randint(0, 2**32, shape=(37,), dtype="int64")).load()
    remx.seed(0)
    assert list(model()) == [threefry(key, (counter, 0))[1] for counter in range(37)]
