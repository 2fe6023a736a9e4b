"""Functions of one element, arithmetic with broadcasting, and types other than float32."""

from random_graphs.builder import Builder, need
from random_graphs.case import Value

ANYWHERE = """abs arcsinh arctan cbrt cosh degrees erf exp expm1 log_sigmoid mish negative radians
    cos sin relu sigmoid sinh softsign square tanh _copy BlockGrad Dropout _contrib_div_sqrt_dim"""
POSITIVE = "log log10 log1p log2 rcbrt reciprocal rsqrt sqrt gamma gammaln"
BELOW_ONE = "arccos arcsin arctanh erfinv tan"
STEPPED = "ceil floor fix rint round sign trunc logical_not"
COMPARISONS = "equal not_equal greater greater_equal lesser lesser_equal logical_and logical_xor"


def positive(g: Builder, x: Value) -> Value:
    return g("_plus_scalar", g(g.pick("abs", "sigmoid", "square"), x), scalar=0.5)


def stretched(g: Builder, x: Value) -> Value:
    """A value that broadcasts to the shape of `x`."""
    return g.either(
        lambda: g.alike(x),
        lambda: g.variable(
            *(g.pick(sizes, g.always(1)) for sizes in x.sizes[g.pick(0, g.axis(x)) :])
        ),
        lambda: g(g.pick("mean", "max"), g.alike(x), axis=g.axes(x), keepdims=True),
    )


def unary(g: Builder, x: Value) -> Value:
    return g(g.pick(*ANYWHERE.split()), x)


def on_part_of_the_line(g: Builder, x: Value) -> Value:
    if g.chance(0.7):
        return g(g.pick(*POSITIVE.split()), positive(g, x))
    return g(g.pick(*BELOW_ONE.split()), g("_mul_scalar", g("tanh", x), scalar=0.8))


def stepped(g: Builder, x: Value) -> Value:
    return g(g.pick(*STEPPED.split()), x)


def activation(g: Builder, x: Value) -> Value:
    kind = g.pick("relu", "relu", "sigmoid", "tanh", "softrelu", "softsign")
    return g.either(
        lambda: g("Activation", x, act_type=kind),
        lambda: g("LeakyReLU", x, act_type=g.pick("leaky", "elu"), slope=g.number(0, 1)),
        lambda: g("LeakyReLU", x, act_type=g.pick("selu", "gelu")),
        lambda: g("clip", x, a_min=g.number(-1, 0), a_max=g.number(0.2, 6)),
        lambda: g("hard_sigmoid", x, alpha=g.number(0.1, 1), beta=g.number(0, 1)),
        lambda: g("smooth_l1", x, scalar=g.number(0.5, 2)),
    )


def with_number(g: Builder, x: Value) -> Value:
    name = g.pick("plus", "minus", "rminus", "mul", "div", "maximum", "minimum", "hypot")
    name = g.pick(name, name, g.pick("power", "rpower", "rdiv", "mod", *COMPARISONS.split()))
    operand = positive(g, x) if name in ("power", "rdiv") else x
    return g(f"_{name}_scalar", operand, scalar=g.pick(g.number(-2, 2), 0, 0.5, 1, 2, -1))


def same_shape(g: Builder, x: Value) -> Value:
    name = g.pick("elemwise_add", "elemwise_add", "elemwise_sub", "elemwise_mul", "_maximum")
    return g.either(
        lambda: g(name, x, g.alike(x)),
        lambda: g(name, unary(g, x), x),
        lambda: g("elemwise_div", x, positive(g, g.alike(x))),
        lambda: g("add_n", g.alike(x), x, g.alike(x), num_args=3),
    )


def broadcast(g: Builder, x: Value) -> Value:
    name = g.pick("add", "sub", "mul", "maximum", "minimum", "hypot", g.pick(*COMPARISONS.split()))
    y = stretched(g, x)
    return g.either(
        lambda: g(f"broadcast_{name}", x, y),
        lambda: g(f"broadcast_{name}", y, x),
        lambda: g(f"_npi_{g.pick('add', 'subtract', 'multiply')}", y, x),
        lambda: g(f"broadcast_{g.pick('div', 'div', 'mod')}", x, positive(g, y)),
        lambda: g(g.pick("_npi_arctan2", "_npi_copysign"), x, y),
        lambda: g("broadcast_power", positive(g, x), g("tanh", y)),
    )


def select(g: Builder, x: Value) -> Value:
    condition = g.either(
        lambda: g("_greater_scalar", x, scalar=g.number(-0.5, 0.5)),
        lambda: g.variable(*x.sizes[: g.pick(1, x.rank)], draw=g.integers(0, 1)),
    )
    return g("where", condition, x, g.alike(x))


def cast(g: Builder, x: Value) -> Value:
    dtype = g.pick("float16", "float64", "int32", "int64", "int8", "uint8")
    if "int" in dtype:
        # A float out of the type's range has no defined result.
        scaled = g("_mul_scalar", g("Cast", x, dtype="float32"), scalar=g.pick(1, 3, 20))
        x = g("clip", scaled, a_min=0 if dtype == "uint8" else -100, a_max=100)
    return g("Cast", x, dtype=dtype)


def arithmetic_in_another_type(g: Builder, x: Value) -> Value:
    x = cast(g, x) if x.dtype == "float32" else x
    need(x.dtype != "bool")
    y = g("Cast", g.variable(*x.sizes[g.axis(x) :], draw=g.integers(1, 9)), dtype=x.dtype)
    name = g.pick("add", "sub", "mul", "div", "mod", "maximum", "minimum", "greater", "equal")
    return g(f"broadcast_{name}", x, y)


STEPS = [
    *[unary, activation, with_number, same_shape, broadcast] * 2,
    on_part_of_the_line,
    stepped,
    select,
]
TYPED_STEPS = [cast, arithmetic_in_another_type]
