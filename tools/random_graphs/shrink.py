"""Cuts a failing case down. MXNet's recorded results become the new inputs and outputs."""

import functools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from random_graphs.case import INPUT, Case, Value


def shrink(case: Case, still_fails: Callable[[Case], bool]) -> Case:
    while smaller := next(filter(still_fails, _smaller(case)), None):
        case = smaller
    return case


def _smaller(case: Case) -> Iterator[Case]:
    """The boldest first."""
    operators = case.operators()
    for value in operators:
        if case.outputs != (value,):
            yield replace(case, outputs=(value,))
    if len(case.outputs) > 2:
        for dropped in case.outputs:
            yield replace(case, outputs=tuple(x for x in case.outputs if x is not dropped))
    for value in reversed(operators):
        if all(value.name != output.name for output in case.outputs):
            yield _rewrite(case, functools.partial(_as_input, value))
    if len(case.trials) > 1:
        for trial in case.trials:
            yield _rewrite(case, functools.partial(_in_trial, trial))
    for key in case.environment:
        yield replace(case, environment=_without(key, case.environment))
    for key in case.options:
        yield replace(case, options=_without(key, case.options))


def _without(key: str, settings: Mapping[str, str]) -> dict[str, str]:
    return {name: text for name, text in settings.items() if name != key}


def _as_input(cut: Value, value: Value) -> Value:
    if value.name != cut.name:
        return value
    return Value(f"{value.name}_{value.output}", INPUT, value.arrays)


def _in_trial(trial: int, value: Value) -> Value:
    return replace(value, arrays=(value.arrays[trial],))


def _rewrite(case: Case, change: Callable[[Value], Value]) -> Case:
    new: dict[Value, Value] = {}
    for value in case.values():
        new[value] = change(replace(value, operands=tuple(new[x] for x in value.operands)))
    return replace(case, outputs=tuple(new[output] for output in case.outputs))
