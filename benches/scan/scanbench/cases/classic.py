"""The grid of published OpenCL Wu-Manber work, against a serial Wu-Manber."""

from collections.abc import Iterator
from functools import partial

from ..bench import COUNT, Bench, Case, search
from ..results import Row, figure, times

#: The name, title, model and published size of each text. E. coli is the real one.
TEXTS = (
    ("english", "English (stand-in)", "english", 2_473_400),
    ("ecoli", "E. coli K-12", "", 4_639_675),
    ("thaliana-dna", "A. thaliana DNA (stand-in)", "contigs", 118_100_062),
    ("thaliana-protein", "A. thaliana protein (stand-in)", "protein", 11_273_437),
    ("swiss-prot", "Swiss-Prot (stand-in)", "protein", 182_116_687),
)
LARGE = ("thaliana-dna", "swiss-prot")
SERIAL_BYTES = 1e6
SERIALS = {"B = 3": ("--block", "3"), "fitted B": ()}


def cases() -> Iterator[Case]:
    # The texts that carry the target come first, in case time runs out.
    for name, title, kind, letters in sorted(TEXTS, key=lambda text: text[0] not in LARGE):
        for length in (8, 32):
            for count in (100, 1000, 10_000):
                measure = partial(cell, kind, letters, count, length)
                yield Case(f"classic/{name}-{count}x{length}", f"{title}, {count:,} × {length}", measure)


def cell(kind: str, letters: int, count: int, length: int, bench: Bench, row: Row) -> None:
    text = bench.data.generated(kind, letters) if kind else bench.data.ecoli()
    patterns, part = bench.data.patterns(text, count, length), bench.data.prefix(text, SERIAL_BYTES)
    options = [*COUNT, *(["-P"] if text.alphabet == "dna" else [])]
    chunk = min(text.size, 64 << 20)
    run = row.keep(
        "opencl", bench.once("opencl", search(text, patterns, *options, "-j", 1, "--chunk-size", chunk))
    )
    kernel = run.rate("letters", "kernel")
    moved = run.number("letters") / sum(run.number(stage) for stage in ("upload", "kernel", "download")) / 1e9
    row.cells |= {"Kernel, GB/s": figure(kernel), "With transfers": figure(moved)}
    hits = bench.once("cpu", search(part, patterns, *options)).hits
    for label, block in SERIALS.items():
        serial = row.keep(
            label, bench.tool("wu-manber", patterns, part.path, "--alphabet", text.alphabet, *block)
        )
        rate = serial.rate("letters", "scan")
        row.values[label] = round(moved / rate, 2)
        row.cells[f"Serial, {label}"] = f"{figure(rate)}: {times(kernel / rate)}, {times(moved / rate)}"
        row.agree("serial", hits, serial.hits)
    row.agree("`cpu`", run.hits, bench.once("cpu", search(text, patterns, *options)).hits)
