"""Operators that rearrange elements. The compiler composes these into index expressions."""

from random_graphs.builder import Builder, need
from random_graphs.case import Value


def another(g: Builder, x: Value) -> Value:
    y = g.alike(x)
    return y if x.dtype == y.dtype else g("reverse", x, axis=g.axis(x))


def transpose(g: Builder, x: Value) -> Value:
    return g.either(
        lambda: g("transpose", x, axes=tuple(g.rng.permutation(x.rank).tolist())),
        lambda: g("SwapAxis", x, dim1=g.axis(x), dim2=g.axis(x)),
    )


def reverse(g: Builder, x: Value) -> Value:
    return g("reverse", x, axis=g.axes(x))


def merge_axes(g: Builder, x: Value) -> Value:
    need(x.rank > 1)
    kept = (0,) * g.between(0, x.rank - 2)
    return g.either(
        lambda: g("Reshape", x, shape=(*kept, -3, -2)),
        lambda: g("Reshape", x, shape=(*kept, -1)),
        lambda: g("Reshape", x, shape=(-1, 0), reverse=True),
        lambda: g("Flatten", x),
    )


def split_axis(g: Builder, x: Value) -> Value:
    need(x.rank < 5)
    axis = g.axis(x)
    factors = [k for k in range(1, 7) if all(size % k == 0 for size in x.sizes[axis])]
    parts = g.pick((factors[-1], -1), (-1, g.pick(*factors)))
    return g.either(
        lambda: g("Reshape", x, shape=(*(0,) * axis, -4, *parts, -2)),
        lambda: g("expand_dims", x, axis=g.signed_axis(x)),
    )


def reshape_like(g: Builder, x: Value) -> Value:
    return g("reshape_like", x, transpose(g, x))


def squeeze(g: Builder, x: Value) -> Value:
    need(1 in x.shape and x.rank > 1)
    return g("squeeze", x, axis=x.shape.index(1))


def strided_slice(g: Builder, x: Value) -> Value:
    def bounds(least: int) -> tuple[int | None, int | None, int | None]:
        cut = g.between(0, (least - 1) // 2)
        return g.pick(
            (None, None, None),
            (cut, None, g.pick(1, 2, 3)),
            (g.pick(None, cut), -cut or None, None),
            (cut, least, None),
            (-1 - cut, None, g.pick(1, -1, -2)),
        )

    begin, end, step = zip(*(bounds(min(sizes)) for sizes in x.sizes[: g.axis(x) + 1]), strict=True)
    return g("slice", x, begin=begin, end=end, step=step)


def slice_one_axis(g: Builder, x: Value) -> Value:
    axis = g.signed_axis(x)
    begin = g.between(0, g.least(x, axis) - 1)
    end = g.pick("None", begin + 1, g.between(begin + 1, g.least(x, axis)))
    part = g("slice_axis", x, axis=axis, begin=begin, end=end)
    return g.either(lambda: part, lambda: part, lambda: g("slice_like", x, part))


def split(g: Builder, x: Value) -> Value:
    axis, count = g.axis(x), g.between(2, 4)
    need(all(size % count == 0 for size in x.sizes[axis]))
    parts = g.outputs("SliceChannel", x, num_outputs=count, axis=axis)
    g.values += parts[1 : g.between(1, count)]
    return parts[0]


def concatenate(g: Builder, x: Value) -> Value:
    axis = g.pick(g.axis(x), min(1, x.rank - 1))

    def fits(y: Value) -> bool:
        rest = [(v.dtype, v.rank, v.shape[:axis], v.shape[axis + 1 :]) for v in (x, y)]
        return rest[0] == rest[1]

    candidates = [*filter(fits, g.values), another(g, x)]
    parts = [g.pick(*candidates) for _ in range(g.between(1, 2))]
    parts.insert(g.between(0, len(parts)), x)
    return g("Concat", *parts, dim=axis, num_args=len(parts))


def stack(g: Builder, x: Value) -> Value:
    need(x.rank < 5)
    return g("stack", x, another(g, x), axis=g.between(-1, x.rank), num_args=2)


def repeat(g: Builder, x: Value) -> Value:
    return g.either(
        lambda: g("repeat", x, repeats=g.between(1, 3), axis=g.signed_axis(x)),
        lambda: g("tile", x, reps=tuple(g.pick(1, 1, 2, 3) for _ in range(g.between(1, 3)))),
    )


def stretch(g: Builder, x: Value) -> Value:
    need(1 in x.shape)
    axis, size = x.shape.index(1), g.between(2, 9)
    sizes = [g.extent(2, 9) if k == axis else old for k, old in enumerate(x.sizes)]
    return g.either(
        lambda: g("broadcast_axis", x, axis=axis, size=size),
        lambda: g("broadcast_to", x, shape=tuple(size * (k == axis) for k in range(x.rank))),
        lambda: g("broadcast_like", x, g.input(*sizes)),
    )


def pad(g: Builder, x: Value) -> Value:
    need(x.rank >= 4)
    widths = [g.between(0, min(2, min(sizes) - 1)) for sizes in x.sizes[2:] for _ in "<>"]
    mode = g.pick("constant", "edge", "reflect")
    return g("Pad", x, mode=mode, pad_width=(0, 0, 0, 0, *widths), constant_value=g.pick(0, 1))


def shuffle_pixels(g: Builder, x: Value) -> Value:
    need(x.rank == 4)
    return g(g.pick("depth_to_space", "space_to_depth"), x, block_size=2)


STEPS = [
    *[transpose, merge_axes, split_axis, strided_slice, concatenate] * 2,
    reverse,
    reshape_like,
    squeeze,
    slice_one_axis,
    split,
    stack,
    repeat,
    stretch,
    pad,
    shuffle_pixels,
]
