"""The CPU engine beside Hyperscan, the aho-corasick crate and ripgrep."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..bench import COUNT, Bench, Case, search
from ..process import BenchError, Command, execute
from ..results import Row, gbs, secs, times
from ..workloads import Text, Workloads

LIBRARIES = {"hyperscan": "Hyperscan", "aho-corasick": "aho-corasick"}
#: ripgrep gives each core a file, so the text comes in parts.
ENGLISH_FILES = 64
TEXTS: dict[str, tuple[str, Callable[[Workloads], Text]]] = {
    "dna": ("Mammal-like DNA", Workloads.genome),
    "bacteria": ("Real bacterial genomes", lambda data: data.bacteria(1e9)),
    "protein": ("Real proteins", lambda data: data.proteins(1e9)),
    "text": ("Stand-in English", lambda data: data.generated("english", 2e9, files=ENGLISH_FILES)),
}


@dataclass
class Job:
    text: str
    count: int
    length: int
    wanted: float
    #: How much of the text the peers get.
    peer_bytes: float


JOBS = [
    Job("dna", 1000, 20, 10, 256e6),
    Job("dna", 10_000, 32, 10, 256e6),
    Job("dna", 50_000, 32, 10, 64e6),
    Job("bacteria", 10_000, 32, 10, 256e6),
    Job("dna", 1000, 8, 2, 256e6),
    Job("protein", 10_000, 8, 2, 256e6),
    Job("dna", 1, 32, 1, 4e9),
    Job("dna", 10, 32, 1, 256e6),
    Job("dna", 100, 32, 1, 256e6),
    Job("text", 1, 16, 1, 4e9),
    Job("text", 10, 16, 1, 4e9),
    Job("text", 100, 16, 1, 4e9),
    Job("text", 1000, 8, 1, 512e6),
    Job("text", 10_000, 16, 1, 512e6),
]


def cases() -> Iterator[Case]:
    for job in JOBS:
        workload = f"{TEXTS[job.text][0]}, {job.count:,} × {job.length} letters"
        yield Case(f"cpu/{job.text}-{job.count}x{job.length}", workload, partial(compare, job))


def compare(job: Job, bench: Bench, row: Row) -> None:
    text = TEXTS[job.text][1](bench.data)
    patterns = bench.data.patterns(text, job.count, job.length)
    part = bench.data.prefix(text, job.peer_bytes)
    run = bench.engines(row, "cpu", search(text, patterns, *COUNT))
    hits = run.hits if part == text else bench.once("cpu", search(part, patterns, *COUNT)).hits
    row.cells["wuscan"] = gbs(run.rate("bytes"))
    rates = []
    for library, title in LIBRARIES.items():
        measure = partial(bench.tool, "peer", library, patterns, *part.files, "--alphabet", text.alphabet)
        try:
            peer = row.keep(library, bench.repeat(measure))
        except BenchError as error:
            row.cells[title] = f"not measured: {error}"[:60]
            continue
        rates.append(peer.rate("bytes", "scan"))
        build = f" + {secs(peer.number('build'))}" if peer.number("build") >= 0.05 else ""
        row.cells[title] = gbs(rates[-1]) + build
        row.agree(title, hits, peer.hits)
    if text.alphabet == "bytes" and "rg" in bench.programs:
        rates += ripgrep(bench, row, part, patterns, hits)
    if not rates:
        raise BenchError("no peer finished")
    ratio = run.rate("bytes") / max(rates)
    row.cells |= {"Peers read": f"{part.size / 1e6:,.0f} of {text.size / 1e6:,.0f} MB", "Ratio": times(ratio)}
    row.at_least(times(job.wanted), ratio, job.wanted)


def ripgrep(bench: Bench, row: Row, text: Text, patterns: Path, hits: int) -> list[float]:
    """Its rate, with the time for an empty file taken off as its build."""
    output = bench.scratch("rg")
    command: Command = [
        bench.program("rg"),
        "--no-config",
        "-aFI",
        "--count-matches",
        "-j",
        bench.threads,
        "-f",
        patterns,
    ]
    try:
        run, build = (
            bench.repeat(partial(execute, [*command, path], bench.timeout, output=sink, allowed=(0, 1)))
            for path, sink in ((text.path, output), (Path("/dev/null"), Path("/dev/null")))
        )
    except BenchError as error:
        row.cells["ripgrep"] = f"not measured: {error}"[:60]
        return []
    row.keep("rg", run)
    rate = text.size / max(run.seconds - build.seconds, run.seconds / 10) / 1e9
    row.cells["ripgrep"] = gbs(rate)
    # ripgrep passes over overlapping and duplicate matches, so it gives a floor.
    found = sum(int(line) for line in output.read_text().split())
    row.agree("ripgrep (as a floor)", min(hits, found), found)
    return [rate]
