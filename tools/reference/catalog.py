"""The models that remx is measured on: published files, and architectures from Gluon's zoo."""

import dataclasses
import fnmatch
import json
import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from reference.agreement import Array
from reference.remote import ROOT, Remote

Shape = tuple[int, ...]

PUBLISHED = Path(os.environ.get("REMX_TEST_MODELS") or ROOT.parent / "shared/models").absolute()
_TABLE = tomllib.loads(Path(__file__).with_name("models.toml").read_text())


@dataclass(frozen=True)
class Model:
    """A model and how to feed it. `models.toml` explains the fields."""

    name: str
    symbol: Path | None
    params: Path | None
    shapes: Mapping[str, Shape]
    outputs: list[str] | None = None
    values: Mapping[str, Mapping[str, Any]] = dataclasses.field(default_factory=dict)

    def with_shapes(self, shapes: Mapping[str, Shape]) -> Self:
        return dataclasses.replace(self, shapes={**self.shapes, **shapes})

    def with_batch(self, batch: int) -> Self:
        return self.with_shapes({name: (batch, *shape[1:]) for name, shape in self.shapes.items()})

    def inputs(self, seed: int = 0) -> dict[str, Array]:
        rng = np.random.default_rng(seed)
        return {name: self._draw(rng, name).astype(np.float32) for name in self.shapes}

    def files(self, oracle: Remote, folder: Path) -> tuple[Path, Path]:
        """Returns the symbol and params files, making in `folder` those that are not published."""
        symbol, params = self.symbol, self.params
        if symbol is None:
            symbol = folder / "zoo-symbol.json"
            oracle.write_zoo_symbol(self.name, symbol)
        if params is None:
            params = folder / "model-0000.params"
            # Calibrating at the listed shapes gives the same weights for every batch size.
            oracle.seed_params(symbol, params, find(self.name).inputs(), self.outputs)
        return symbol, params

    def _draw(self, rng: np.random.Generator, name: str) -> Array:
        shape = self.shapes[name]
        rules = (rule for pattern, rule in self.values.items() if fnmatch.fnmatch(name, pattern))
        match next(rules, {"uniform": [-1, 1]}):
            case {"uniform": [low, high]}:
                return np.asarray(rng.uniform(low, high, shape))
            case {"integers": [low, high]}:
                return np.asarray(rng.integers(low, high, shape))
            case {"constant": value}:
                return np.broadcast_to(value, shape)
            case rule:
                raise ValueError(f"{self.name}: unknown rule {rule} for input '{name}'")


def published_names() -> list[str]:
    return sorted(about.parent.name for about in PUBLISHED.glob("*/about.json"))


def is_available(name: str) -> bool:
    return name in _TABLE["zoo"] or name in published_names()


def find(name: str) -> Model:
    if name in _TABLE["zoo"]:
        return Model(name, None, None, {"data": tuple(_TABLE["zoo"][name])})
    folder = PUBLISHED / name
    about = json.loads((folder / "about.json").read_text())
    notes = _TABLE["published"].get(name, {})
    shapes = about["inputs"] | notes.get("shapes", {})
    return Model(
        name,
        symbol=folder / about["symbol"] if about["symbol"] else None,
        params=folder / about["params"] if about["params"] else None,
        shapes={key: tuple(shape) for key, shape in shapes.items() if shape},
        outputs=notes.get("outputs", about["outputs"]),
        values=notes.get("values", {}),
    )
