"""Times PyTorch on the cases of the compute benchmark, by the same method, and prints both.

usage: cargo bench --bench compute > ours.tsv && python3 benches/compute/against_torch.py ours.tsv
"""

import math
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import torch
from torch.nn import functional

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
Call = Callable[[], object]

# Each of these is one kernel in PyTorch. It has none for the other operators.
SAME_NAME = """Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Digamma Erf Erfc Erfinv Exp Expm1 Floor
    IsNan Lgamma Log Log1p Neg Reciprocal Relu Round Rsqrt Selu Sigmoid Sign Sin Sinh Sqrt Square Tan Tanh"""
UNARY: dict[str, Callable[..., object]] = {
    **{name: getattr(torch, name.lower()) for name in SAME_NAME.split()},
    "Elu": functional.elu,
    "Ndtri": torch.special.ndtri,
    "Relu6": functional.relu6,
    "Rint": torch.round,
    "Softplus": functional.softplus,
}
BINARY: dict[str, Callable[..., object]] = {
    **{
        name: getattr(torch, name.lower())
        for name in ["Add", "Atan2", "Div", "Greater", "Igamma", "Igammac", "Less"]
        + ["Maximum", "Minimum", "Mul", "Pow", "Sub", "Xlogy"]
    },
    "Equal": torch.eq,
    "FloorDiv": torch.floor_divide,
    "FloorMod": torch.remainder,
    "GreaterEqual": torch.ge,
    "LessEqual": torch.le,
    "NotEqual": torch.ne,
    "Polygamma": lambda _, y: torch.polygamma(2, y),
    "TruncateDiv": partial(torch.div, rounding_mode="trunc"),
    "TruncateMod": torch.fmod,
    "Xlog1py": torch.special.xlog1py,
    "Zeta": torch.special.zeta,
}


def seconds_for(call: Call) -> float:
    """The median of five batches of about 2 ms, each ending in a wait for the device."""

    def batch(calls: int) -> float:
        started = time.perf_counter()
        for _ in range(calls):
            call()
        if DEVICE == "cuda":
            torch.cuda.synchronize()
        return (time.perf_counter() - started) / calls

    batch(1)
    calls = math.ceil(2e-3 / batch(1))
    return statistics.median(batch(calls) for _ in range(5))


@cache
def random(*shape: int, copy: int = 0) -> torch.Tensor:
    return torch.rand(shape, device=DEVICE)


def counterpart(name: str, n: int) -> Call | None:
    operator = name.removeprefix("map-")
    if name.startswith("matmul"):
        dtype = torch.float64 if name.endswith("64") else torch.float32
        return partial(torch.mm, random(n, n).to(dtype), random(n, n, copy=1).to(dtype))
    if name in ("dense", "banded"):
        return partial(torch.mv, random(n, n), random(n))
    if name.startswith("sort-"):
        return partial(torch.sort, random(n), stable=True)
    x, y = random(n), random(n, copy=1)
    if name == "eval":
        return lambda: torch.sigmoid(x * y + 1)
    first = x + 1.5 if operator in ("Acosh", "Zeta") else x
    if operator in UNARY:
        return partial(UNARY[operator], first)
    return partial(BINARY[operator], first, y) if operator in BINARY else None


def main() -> None:
    torch.backends.cuda.matmul.allow_tf32 = False
    print(f"# PyTorch {torch.__version__} on {DEVICE}")
    print("case\tsize\twuscan us\tPyTorch us\tspeed / PyTorch\tspeed / serial")
    by_size: dict[int, list[tuple[float, str, float]]] = defaultdict(list)
    for line in Path(sys.argv[1]).read_text().splitlines():
        if line.startswith("#"):
            print(line)
            continue
        name, size, seconds, serial = line.split("\t")
        n, ours = int(size), float(seconds)
        call = counterpart(name, n)
        theirs = seconds_for(call) if call else math.nan
        # A full band reads only its triangle, so compare bytes a second.
        ratio = theirs / ours * ((n + 1) / (2 * n) if name == "banded" else 1)
        if not name.startswith("map-"):
            speed_up = float(serial or "nan") / ours
            print(f"{name}\t{n}\t{ours * 1e6:.1f}\t{theirs * 1e6:.1f}\t{ratio:.2f}\t{speed_up:.0f}")
        elif call:
            by_size[n].append((ratio, name.removeprefix("map-"), ours))
    for n, rows in by_size.items():
        ratio = statistics.geometric_mean(row[0] for row in rows)
        ours = statistics.geometric_mean(row[2] for row in rows) * 1e6
        median = statistics.median(row[0] for row in rows)
        slowest = ", ".join(f"{name} {ratio:.2f}" for ratio, name, _ in sorted(rows)[:4])
        note = f"median {median:.2f}; slowest {slowest}"
        print(f"map, {len(rows)} operators\t{n}\t{ours:.1f}\t{ours * ratio:.1f}\t{ratio:.2f}\t\t{note}")


if __name__ == "__main__":
    main()
