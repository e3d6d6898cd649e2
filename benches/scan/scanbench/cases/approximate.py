"""Mismatches, edits and `profile`."""

import array
import ast
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from ..bench import BED, CAREFULLY, Bench, Case, search
from ..process import Command
from ..results import Row, figure, gbs, secs, times
from ..workloads import Text, Workloads

GUIDE_OPTIONS = ("--pam", "NGG", "-m", "4")
#: How much of the text the CPU engine repeats, to check a device's count.
CHECKED_BYTES = 16e6
PROFILE_LETTERS, SERIAL_PROFILE_BYTES = 64e6, 1e6
NPY_CODES = {"u1": "B", "u2": "H", "u4": "I", "i4": "i"}


def cases() -> Iterator[Case]:
    for count, size, text, seconds in (
        (1000, "1", Workloads.contigs, 0.75),
        (10_000, "3.1", Workloads.genome, 2.0),
    ):
        workload = f"{count:,} guides, NGG, 4 mismatches, {size} Gbp"
        yield Case(f"approximate/guides-{count}", workload, partial(guides, text, count, seconds))
    yield Case("approximate/edits", "1,000 32-mers, 3 edits, 1 Gbp", edits)
    for count, peer_bytes, wanted in ((1, 1e9, 1), (1000, 32e6, 5)):
        workload = f"{count:,} × 32 letters, 3 edits, 1 Gbp, `cpu`"
        yield Case(f"sassy/{count}", workload, partial(sassy, count, peer_bytes, wanted))
    for length in (4, 16, 64, 128):
        yield Case(f"profile/{length}", f"`profile`, kernel alone, length {length}", partial(profile, length))


def guides(source: Callable[[Workloads], Text], count: int, wanted: float, bench: Bench, row: Row) -> None:
    text = source(bench.data)
    on_device(bench, row, text, bench.data.patterns(text, count, 20, "--guides"), GUIDE_OPTIONS, wanted)


def edits(bench: Bench, row: Row) -> None:
    text = bench.data.contigs()
    on_device(bench, row, text, bench.data.patterns(text, 1000, 32), ("-e", "3"), 1.0)


def on_device(
    bench: Bench, row: Row, text: Text, patterns: Path, options: tuple[str, ...], wanted: float
) -> None:
    part = search(bench.data.prefix(text, CHECKED_BYTES), patterns, *BED, *options)
    # This run also leaves the kernel in the driver's cache, where every later one finds it.
    first = row.keep("first, on a prefix", bench.once("opencl", part))
    run = bench.engines(row, "opencl", search(text, patterns, *BED, *options), CAREFULLY)
    row.cells["wuscan"] = f"{secs(run.seconds)}, {run.hits:,} sites"
    row.within(run.seconds, wanted)
    if row.engines.get("cpu", 0) <= 0:
        row.agree("`cpu` on a prefix", first.hits, bench.once("cpu", part).hits)


def sassy(count: int, peer_bytes: float, wanted: float, bench: Bench, row: Row) -> None:
    text, ours = bench.data.contigs(), bench.scratch("wuscan")
    patterns = bench.data.as_fasta(bench.data.patterns(text, count, 32))
    part = text if count == 1 else bench.data.prefix(text, peer_bytes)
    run = bench.engines(row, "cpu", search(text, patterns, *BED, "-e", 3))
    row.cells["wuscan"] = gbs(run.rate("bytes"))
    common: Command = ["search", "-k", 3, "-j", bench.threads, "-f", patterns, part.path]
    variants = ["-a dna"] if count == 1 else ["--v2", "-a dna"]
    flags, peer, theirs = bench.fastest(
        row, "sassy", {flags: [*common, *flags.split()] for flags in variants}
    )
    peer_rate = part.size / peer.seconds / 1e9
    row.cells["Beside"] = f"`sassy search {flags}` {gbs(peer_rate)} on {part.size / 1e6:,.0f} MB"
    row.cells["Ratio"] = times(run.rate("bytes") / peer_rate)
    row.at_least(times(wanted), run.rate("bytes") / peer_rate, wanted)
    bench.once("cpu", search(part, patterns, *BED, "-e", 3), ours)
    # The two break ties between neighbouring ends differently, so rows cannot be counted.
    row.agree("sassy", least_distances(ours, (3, 0, 5), 4, 0), least_distances(theirs, (0, 1, 3), 2, 1))


def least_distances(
    table: Path, key: tuple[int, ...], distance: int, header: int
) -> list[tuple[object, ...]]:
    """The best distance for each pattern, record and strand."""
    least: dict[tuple[str, ...], int] = {}
    for line in table.read_text().splitlines()[header:]:
        fields = line.split("\t")
        place = tuple(fields[column] for column in key)
        least[place] = min(int(fields[distance]), least.get(place, 99))
    return sorted(least.items())


def profile(length: int, bench: Bench, row: Row) -> None:
    text, output = bench.data.generated("bacterium", PROFILE_LETTERS), bench.scratch("profile.npy")
    pattern = bench.data.patterns(text, 1, length).read_text().strip()
    run = bench.wuscan(
        row, "opencl", ["profile", "-p", pattern, "-o", output, "-j", 1, "--chunk-size", "64M", text.path]
    )
    serial = row.keep(
        "serial", bench.tool("profile", pattern, bench.data.prefix(text, SERIAL_PROFILE_BYTES).path)
    )
    rate, serial_rate = run.rate("letters", "kernel"), serial.rate("letters", "scan")
    row.cells |= {"wuscan": gbs(rate), "Beside": f"scalar loop {figure(serial_rate * 1000)} MB/s"}
    row.cells["Ratio"] = times(rate / serial_rate)
    row.at_least(times(1000), rate / serial_rate, 1000)
    row.agree("the scalar loop", npy_sum(output, int(serial.number("alignments"))), int(serial.number("sum")))


def npy_sum(path: Path, count: int) -> int:
    """The sum of the first `count` integers in a version 1 file."""
    with path.open("rb") as file:
        header = file.read(int.from_bytes(file.read(10)[8:], "little"))
        values = array.array(NPY_CODES[ast.literal_eval(header.decode())["descr"][1:]])
        values.frombytes(file.read(count * values.itemsize))
    return sum(values)
