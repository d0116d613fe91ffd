"""Writes coefficients_32.h and coefficients_64.h beside this file. Needs NumPy and mpmath.

Each approximation is a minimax fit: least squares in long double, reweighted by Lawson's rule.
Coefficients are rounded one at a time, lowest first, and the rest are fitted again to absorb that.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Iterator

import mpmath as mp  # type: ignore
import numpy as np

mp.mp.prec = 160
Function = Callable[[Any], Any]
Array = Any


@dataclass(frozen=True)
class Format:
    width: int
    precision: int
    suffix: str

    def round(self, value: Any) -> float:
        return float(np.float32(value) if self.width == 32 else np.float64(value))

    def literal(self, value: Any) -> str:
        digits, exponent = self.round(value).hex().split("p")
        return f"{digits.rstrip('0').rstrip('.')}p{exponent}{self.suffix}"


@dataclass(frozen=True)
class Fit:
    """`function` on [low, high], as a polynomial or, with `below` terms, as a quotient of two."""

    name: str
    formula: str
    function: Function
    low: Any
    high: Any
    terms: int
    weight: Function | None = None  # From an absolute error here to a relative one in the result.
    below: int = 0
    starts_at_one: bool = False


def long_doubles(values: list[Any]) -> Array:
    return np.array([np.longdouble(mp.nstr(value, 25)) for value in values])


def least_squares(matrix: Array, target: Array) -> Array:
    """Modified Gram-Schmidt, as NumPy's solvers do not take long doubles."""
    count = matrix.shape[1]
    columns = np.column_stack([matrix, target])
    upper = np.zeros((count, count + 1), np.longdouble)
    for i in range(count):
        unit = columns[:, i] / np.sqrt(columns[:, i] @ columns[:, i])
        upper[i, i:] = unit @ columns[:, i:]
        columns[:, i:] -= np.outer(unit, upper[i, i:])
    solution = np.zeros(count, np.longdouble)
    for i in reversed(range(count)):
        solution[i] = (upper[i, count] - upper[i, :count] @ solution) / upper[i, i]
    return solution


def solve(fit: Fit, number: Format) -> tuple[Array, float]:
    """The numerator's coefficients, then the denominator's after its 1, and the error."""
    nodes = np.sin(np.linspace(1e-4, np.pi / 2 - 1e-4, 400)) ** 2
    points = [fit.low + (fit.high - fit.low) * mp.mpf(node) for node in nodes]
    x = long_doubles(points)
    y = long_doubles([fit.function(point) for point in points])
    weight = abs(long_doubles([fit.weight(point) for point in points]) if fit.weight else 1 / y)
    above = x[:, None] ** np.arange(fit.terms)
    below = x[:, None] ** np.arange(1, fit.below + 1)
    matrix = np.column_stack([above, -y[:, None] * below])
    order = np.argsort([*range(fit.terms), *range(1, fit.below + 1)], kind="stable")

    values = np.zeros(len(order), np.longdouble)
    values[0] = 1
    emphasis = np.ones_like(x)
    denominator = np.ones_like(x)

    def errors() -> Array:
        return weight * abs(above @ values[: fit.terms] / denominator - y)

    for step in range(fit.starts_at_one, len(order)):
        free = order[step:]
        for turn in range(30):
            scale = weight * np.sqrt(emphasis) / denominator
            values[free] += least_squares(
                matrix[:, free] * scale[:, None], (y - matrix @ values) * scale
            )
            denominator = 1 + below @ values[fit.terms:]
            if turn >= 8:  # By now the denominator has settled.
                emphasis = np.maximum(emphasis * errors() / (emphasis * errors()).max(), 1e-6)
        values[free[0]] = number.round(values[free[0]])
    if denominator.min() <= 0:
        raise ValueError(f"{fit.name} has a pole")
    return values, float(errors().max()) * 2**number.precision


def fits(wide: bool) -> Iterator[Fit]:
    def by_width(for_float: Any, for_double: Any) -> Any:
        return for_double if wide else for_float

    def of_square(function: Function) -> Function:
        return lambda z: function(mp.sqrt(z))

    reach = mp.mpf("0.501")
    for name, rate in ("exp", mp.mpf(1)), ("exp2", mp.ln(2)), ("exp10", mp.ln(10)):
        edge = reach * mp.ln(2) / rate
        # An ulp is a larger part of a result above 1 than of one below it.
        yield Fit(f"{name}_reduced", f"{name}(x)", lambda x: mp.exp(x * rate), -edge, edge,
                  by_width(6, 12), lambda x: 1 if x < 0 else 0.7, starts_at_one=True)
    edge = reach * mp.ln(2)
    yield Fit("expm1_tail", "(expm1(x) - x) / x^2", lambda x: (mp.expm1(x) - x) / x**2,
              -edge, edge, by_width(5, 10), lambda x: x)
    yield Fit("sinh_tail", "(sinh(s) - s) / s^3, for x = s^2",
              of_square(lambda s: (mp.sinh(s) - s) / s**3), 0, edge**2, by_width(2, 5), lambda x: x)
    yield Fit("cosh_tail", "(cosh(s) - 1) / s^2, for x = s^2",
              of_square(lambda s: (mp.cosh(s) - 1) / s**2), 0, edge**2, by_width(3, 5), lambda x: x)

    root = mp.sqrt(2)
    edge = ((root - 1) / (root + 1)) ** 2
    if wide:
        yield Fit("atanh_tail", "2 (atanh(s) - s) / s^3, for x = s^2",
                  of_square(lambda s: 2 * (mp.atanh(s) - s) / s**3), 0, edge, 7, lambda x: x / 2)
    else:
        yield Fit("log1p_tail", "(log1p(x) - x) / x^2", lambda x: (mp.log1p(x) - x) / x**2,
                  1 / root - 1, root - 1, 8, lambda x: x**2 / mp.log1p(x))
    yield Fit("log2_tail", "2 (atanh(s) - s) / (s^3 ln 2), for x = s^2",
              of_square(lambda s: 2 * (mp.atanh(s) - s) / s**3 / mp.ln(2)), 0, edge,
              by_width(3, 8), lambda x: x * mp.ln(2) / 2)
    yield Fit("cbrt_estimate", "cbrt(x)", mp.cbrt, 1 / root, root, by_width(4, 5))

    edge = (mp.pi / 4 * mp.mpf("1.02")) ** 2
    yield Fit("sin_tail", "(sin(s) - s) / s^3, for x = s^2",
              of_square(lambda s: (mp.sin(s) - s) / s**3), 0, edge, by_width(3, 6), lambda x: x)
    yield Fit("cos_reduced", "cos(s), for x = s^2", of_square(mp.cos), 0, edge, by_width(4, 7),
              starts_at_one=True)
    yield Fit("tan_reduced", "tan(s) / s, for x = s^2", of_square(lambda s: mp.tan(s) / s),
              0, edge, by_width(2, 4), below=by_width(2, 3), starts_at_one=True)
    yield Fit("atan_tail", "(atan(s) - s) / s^3, for x = s^2",
              of_square(lambda s: (mp.atan(s) - s) / s**3), 0, 1, by_width(8, 19),
              of_square(lambda s: s**3 / mp.atan(s)))
    yield Fit("asin_tail", "(asin(s) - s) / s^3, for x = s^2",
              of_square(lambda s: (mp.asin(s) - s) / s**3), 0, 0.25, by_width(5, 12), lambda x: x)

    yield Fit("erf_reduced", "erf(s) / s, for x = s^2", of_square(lambda s: mp.erf(s) / s),
              0, by_width(3.875, 6) ** 2, by_width(6, 13), below=by_width(5, 12))
    yield Fit("erfc_scaled", "erfc(x) exp(x^2)", lambda x: mp.erfc(x) * mp.exp(x * x),
              0, by_width(10.25, 27.5), by_width(5, 10), below=by_width(5, 10), starts_at_one=True)
    yield Fit("stirling_factor", "gamma(a) exp(a) / a^(a - 1/2), for x = 1 / a",
              lambda x: mp.exp(mp.loggamma(1 / x) + 1 / x + (1 / x - 0.5) * mp.ln(x)),
              0, 1, by_width(3, 8), below=by_width(3, 7))
    yield Fit("lgamma_between_zeros", "lgamma(1 + x) / (x (x - 1))",
              lambda x: mp.loggamma(1 + x) / (x * (x - 1)), 0, 7, by_width(5, 9),
              below=by_width(4, 9))


def horner(coefficients: list[Any], number: Format) -> list[str]:
    *rest, highest = (number.literal(value) for value in coefficients)
    return [f"real sum = {highest};", *(f"sum = mad(sum, x, {c});" for c in reversed(rest))]


def function(name: str, parameters: str, lines: list[str]) -> str:
    body = "".join(f"  {line}\n" for line in [*lines, "return sum;"])
    return f"static real {name}({parameters}) {{\n{body}}}\n"


def approximation(fit: Fit, number: Format) -> str:
    values, error = solve(fit, number)
    text = (f"// {fit.formula}, on [{float(fit.low):.4g}, {float(fit.high):.4g}].\n"
            f"// Relative error in the result: {error:.3g} * 2^-{number.precision}.\n")
    if not fit.below:
        return text + function(fit.name, "real x", horner(values, number))
    return (text + function(f"{fit.name}_numerator", "real x", horner(values[: fit.terms], number))
            + function(f"{fit.name}_denominator", "real x",
                       horner([1, *values[fit.terms:]], number)))


def parts(value: Any, widths: list[int]) -> Iterator[Any]:
    """Positive pieces of the given widths in bits, whose sum is nearly `value`."""
    for width in widths:
        unit = mp.ldexp(1, mp.frexp(value)[1] - width)
        part = mp.floor(value / unit) * unit
        value -= part
        yield part


def reduction(name: str, value: Any, widths: list[int], number: Format) -> str:
    steps = [f"sum = mad(n, {number.literal(-part)}, sum);" for part in parts(value, widths)]
    return function(name, "real x, real n", ["real sum = x;", *steps])


def reductions(number: Format) -> str:
    full = number.precision
    short = full - (9 if number.width == 32 else 12)
    half = 12 if number.width == 32 else 28
    return "\n".join([
        "// x - n c, for an integer n. Short pieces of c have exact products without a real fma.",
        reduction("subtract_ln2", mp.ln(2), [short, full], number),
        reduction("subtract_log10_2", mp.log10(2), [short, full], number),
        reduction("subtract_half_pi_fused", mp.pi / 2, [full] * 3, number),
        reduction("subtract_half_pi_unfused", mp.pi / 2, [half] * 3 + [full], number),
    ])


def constants(number: Format) -> str:
    lines = ["// Each constant, and what rounding took from it."]
    for name, value in {"PI": mp.pi, "INVERSE_PI": 1 / mp.pi, "LOG2_E": 1 / mp.ln(2),
                        "LOG10_E": 1 / mp.ln(10), "LN_2": mp.ln(2), "LOG10_2": mp.log10(2)}.items():
        low = value - number.round(value)
        lines.append(f"#define {name} (real2)({number.literal(value)}, {number.literal(low)})")
    count = 7 if number.width == 32 else 20
    with mp.workprec(2000):
        digits = f"{int(mp.ldexp(2 / mp.pi, (count - 1) * number.width)):x}"
    size = number.width // 4
    digits = digits.zfill(count * size)
    lines += ["", "// The bits of 2 / pi, after a word for its integer part.",
              "static constant word two_over_pi[] = {",
              *(f"    0x{digits[i:i + size]}," for i in range(0, len(digits), size)), "};", ""]
    return "\n".join(lines)


def main() -> None:
    for number in Format(32, 24, "f"), Format(64, 53, ""):
        sections = ["// Written by fit_coefficients.py.\n// clang-format off\n#pragma once\n",
                    constants(number), reductions(number),
                    *(approximation(fit, number) for fit in fits(number.width == 64))]
        Path(__file__).with_name(f"coefficients_{number.width}.h").write_text("\n".join(sections))


if __name__ == "__main__":
    main()
