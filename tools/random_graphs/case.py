"""A graph that holds MXNet's result for every node, so that any part of it is a test too."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from reference.agreement import Array

INPUT, WEIGHT = "input", "weight"


@dataclass(frozen=True, eq=False)
class Value:
    """A variable, or one output of an operator. `arrays` has its contents in each trial."""

    name: str
    op: str
    arrays: tuple[Array, ...]
    operands: tuple[Self, ...] = ()
    attributes: Mapping[str, str] = field(default_factory=dict)
    output: int = 0

    @property
    def sizes(self) -> list[tuple[int, ...]]:
        """For each axis, its extent in each trial."""
        return list(zip(*(array.shape for array in self.arrays), strict=True))

    @property
    def shape(self) -> tuple[int | str, ...]:
        """Extents that vary have names, which are equal where the extents always are."""
        return tuple(
            sizes[0] if len(set(sizes)) == 1 else "d" + "_".join(map(str, sizes))
            for sizes in self.sizes
        )

    @property
    def rank(self) -> int:
        return self.arrays[0].ndim

    @property
    def dtype(self) -> str:
        return str(self.arrays[0].dtype)


@dataclass(frozen=True)
class Case:
    outputs: tuple[Value, ...]
    options: Mapping[str, str] = field(default_factory=dict)
    environment: Mapping[str, str] = field(default_factory=dict)

    @property
    def trials(self) -> range:
        return range(len(self.outputs[0].arrays))

    def values(self) -> list[Value]:
        """All that the outputs need, each after its operands."""
        ordered: dict[Value, None] = {}

        def visit(value: Value) -> None:
            if value not in ordered:
                for operand in value.operands:
                    visit(operand)
                ordered[value] = None

        for output in self.outputs:
            visit(output)
        return list(ordered)

    def variables(self, kind: str) -> list[Value]:
        return [value for value in self.values() if value.op == kind]

    def operators(self) -> list[Value]:
        return [value for value in self.values() if value.op not in (INPUT, WEIGHT)]

    def inputs(self, trial: int) -> dict[str, Array]:
        return {value.name: value.arrays[trial] for value in self.variables(INPUT)}

    def expected(self, trial: int) -> list[Array]:
        return [value.arrays[trial] for value in self.outputs]

    def write_model(self, folder: Path) -> dict[str, Any]:
        """Writes the graph and its weights, and returns the arguments of `remx.compile`."""
        # The outputs of one node share its name.
        nodes = {value.name: value for value in self.values()}
        numbers = {name: number for number, name in enumerate(nodes)}
        operators = self.operators()

        def entries(values: tuple[Value, ...]) -> list[list[int]]:
            return [[numbers[value.name], value.output, 0] for value in values]

        graph = {
            "nodes": [
                {
                    "op": "null" if value.op in (INPUT, WEIGHT) else value.op,
                    "name": name,
                    "attrs": value.attributes,
                    "inputs": entries(value.operands),
                }
                for name, value in nodes.items()
            ],
            "arg_nodes": [numbers[name] for name, value in nodes.items() if value not in operators],
            "heads": entries(self.outputs),
            "attrs": {"mxnet_version": ["int", 10901]},
        }
        inputs = self.variables(INPUT)
        arguments: dict[str, Any] = {
            "path": folder / "model-symbol.json",
            "shapes": {value.name: value.shape for value in inputs},
            # An extent that is typically 1 would be taken to broadcast.
            "hints": {
                extent: max(sizes)
                for value in inputs
                for extent, sizes in zip(value.shape, value.sizes, strict=True)
                if isinstance(extent, str)
            },
            "dtypes": {value.name: value.dtype for value in inputs},
            **self.options,
        }
        arguments["path"].write_text(json.dumps(graph))
        if weights := {value.name: value.arrays[0] for value in self.variables(WEIGHT)}:
            with (folder / "model-0000.params").open("wb") as file:
                np.savez(file, **weights)  # type: ignore[arg-type]
        return arguments

    def save(self, folder: Path) -> None:
        """Writes what `remx verify` needs, for each trial."""
        folder.mkdir(parents=True, exist_ok=True)
        self.write_model(folder)
        for trial in self.trials:
            np.savez(folder / f"inputs{trial}.npz", **self.inputs(trial))  # type: ignore[arg-type]
            np.savez(folder / f"expected{trial}.npz", *self.expected(trial))

    def __str__(self) -> str:
        lines = []
        for value in self.values():
            arguments = [operand.name for operand in value.operands]
            arguments += [f"{key}={text}" for key, text in value.attributes.items()]
            call = f"{value.op}({', '.join(arguments)})" + f"[{value.output}]" * (value.output > 0)
            shape = ",".join(map(str, value.shape))
            lines.append(f"{value.name} = {call.removesuffix('()')}: {value.dtype}[{shape}]")
        lines.append(f"return {', '.join(value.name for value in self.outputs)}")
        lines += [
            f"with {key}={text}" for key, text in {**self.options, **self.environment}.items()
        ]
        return "\n".join(lines)
