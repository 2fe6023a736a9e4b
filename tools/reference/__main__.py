"""Writes a model's symbol, params, inputs and MXNet's outputs into a folder, for debugging."""

import argparse
import dataclasses
from pathlib import Path

from reference import catalog
from reference.remote import start_oracle
from reference.snapshot import Snapshot


def named_shape(text: str) -> tuple[str, catalog.Shape]:
    name, _, extents = text.partition("=")
    return name, tuple(map(int, extents.split(",")))


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev reference", description=__doc__)
    parser.add_argument("model", help="a published model's folder name, or a zoo architecture")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--shape", type=named_shape, action="append", metavar="NAME=1,3,8,8")
    parser.add_argument("--outputs", metavar="A,B", help="cut here instead, such as fc1_output")
    options = parser.parse_args()
    if not catalog.is_available(options.model):
        parser.error(f"'{options.model}' is neither in the zoo table nor in {catalog.PUBLISHED}")

    model = catalog.find(options.model).with_shapes(dict(options.shape or []))
    if options.outputs:
        model = dataclasses.replace(model, outputs=options.outputs.split(","))
    with start_oracle() as oracle:
        Snapshot(options.folder.absolute()).write(oracle, model)


if __name__ == "__main__":
    main()
