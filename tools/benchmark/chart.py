"""An SVG bar chart of remx's lead over the faster peer, with a bar for each thread count."""

import math
from collections.abc import Sequence
from html import escape

from benchmark.results import Case, by_threads
from benchmark.tables import thread_count

_WIDTH, _LEFT, _RIGHT, _TOP, _BOTTOM = 760, 170, 50, 64, 30
_BAR, _GAP = 12, 10
_COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7"]


def draw(cases: Sequence[Case]) -> str:
    groups = by_threads(cases)
    models = list(dict.fromkeys(case.model.name for case in cases))
    longest = math.ceil(max(case.lead_over_peers() or 1 for case in cases))
    unit = (_WIDTH - _LEFT - _RIGHT) / longest
    row = _BAR * len(groups) + _GAP
    bottom = _TOP + row * len(models)
    title = f"Speed of remx over the faster of ONNX Runtime and OpenVINO, batch {cases[0].batch}"

    shapes = [_box(0, 0, _WIDTH, bottom + _BOTTOM, "#fff"), _text(_LEFT, 18, title)]
    for tick in range(1, longest + 1):
        x = _LEFT + tick * unit
        shapes.append(_box(x, _TOP - _GAP, 1, bottom - _TOP + _GAP, "#ddd" if tick > 1 else "#555"))
        shapes.append(_text(x, bottom + 12, f"{tick}×", "middle"))
    for index, model in enumerate(models):
        shapes.append(_text(_LEFT - 8, _TOP + index * row + (row - _GAP) / 2, model, "end"))
    for series, (threads, group) in enumerate(groups.items()):
        colour, key = _COLOURS[series % len(_COLOURS)], _LEFT + 110 * series
        shapes += [_box(key, 34, _BAR, _BAR, colour), _text(key + 18, 40, thread_count(threads))]
        for case in group:
            if lead := case.lead_over_peers():
                y = _TOP + models.index(case.model.name) * row + series * _BAR
                shapes.append(_box(_LEFT, y, lead * unit, _BAR - 1, colour))
                shapes.append(_text(_LEFT + lead * unit + 4, y + _BAR / 2, f"{lead:.2f}"))
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{bottom + _BOTTOM}" '
        'font-family="sans-serif" font-size="12">'
    )
    return "\n".join([opening, f"<title>{title}</title>", *shapes, "</svg>\n"])


def _box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height}" fill="{colour}"/>'


def _text(x: float, middle: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{middle + 4:.1f}" text-anchor="{anchor}">{escape(text)}</text>'
