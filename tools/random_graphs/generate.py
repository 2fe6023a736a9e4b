"""Draws a case from a seed. It runs in MXNet's process."""

import contextlib
from collections.abc import Sequence

import numpy as np

from random_graphs.builder import Builder, UnfitError, need
from random_graphs.case import Case, Value
from random_graphs.steps import FAMILIES

# The cost model would seldom choose these for tensors as small as those here.
TECHNIQUES = """winograd late-weights planar paired skip-zeros space-to-depth taps-as-filters
    subpixels split-window split-depth chain"""


def generate(seed: int, targets: Sequence[str]) -> Case:
    rng = np.random.default_rng(seed)
    g = Builder(rng, trials=1 if seed % 2 else 3)
    g.values.append(_first_input(g))
    # A graph that favours a few families finds more than one that mixes all of them evenly.
    shares = rng.dirichlet([family.share for family in FAMILIES])
    length = g.between(3, 9)
    for attempt in range(1000):
        if len(g.values) > length:
            break
        family = FAMILIES[rng.choice(len(FAMILIES), p=shares if attempt < 40 else None)]
        operand = g.values[-1] if g.chance(0.75) else g.pick(*g.values)
        with contextlib.suppress(UnfitError):
            if operand.dtype != "float32" and not (family.takes_any_type and g.flag()):
                operand = g("Cast", operand, dtype="float32")
            result = g.pick(*family.steps)(g, operand)
            # A constant would hide whatever went wrong before it.
            need(result is not operand and any(x.min() != x.max() for x in result.arrays))
            g.values.append(result)

    results = list(dict.fromkeys(g.values[1:]))
    read = {operand for value in Case(tuple(results)).values() for operand in value.operands}
    outputs = tuple(value for value in results if value not in read or g.chance(0.1))
    options = {
        "target": g.pick(*targets),
        "precision": g.pick("f32", "f32", "f32", "strict"),
        "libraries": g.pick("auto", "auto", "auto", "none", "onednn"),
    }
    environment = {}
    if g.flag():
        environment["REMX_GUARD_PAGES"] = g.pick("start", "end")
    if g.flag():
        environment["REMX_FORCE"] = ",".join(rng.permutation(TECHNIQUES.split())[: g.between(1, 4)])
    return Case(outputs, options, environment)


def _first_input(g: Builder) -> Value:
    extent = g.any_extent
    batch, channels = extent(1, 3), g.pick(1, 3, 4, 16, g.between(2, 24))
    if g.flag():
        return g.input(batch, channels, extent(3, 12), extent(3, 20))
    return g.either(
        lambda: g.input(extent(2, 70)),
        lambda: g.input(extent(1, 20), g.between(2, 70)),
        lambda: g.input(batch, g.between(2, 12), extent(2, 20)),
        lambda: g.input(extent(2, 9), batch, g.between(2, 40)),
        lambda: g.input(batch, g.between(1, 5), extent(2, 4), extent(2, 5), extent(2, 7)),
    )
