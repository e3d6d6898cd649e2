"""Time and memory at ten times the input."""

import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from ..bench import BED, Bench, Case, search
from ..process import Command, Run, execute
from ..results import Row, secs

PIECE_LETTERS, PIECES = 1e8, 10
MOST_MIB = 256


def cases() -> Iterator[Case]:
    for name, workload, job in (
        ("scan", "3.1 Gbp, 10,000 32-mers, `cpu`", partial(genome, "cpu")),
        ("scan-gpu", "3.1 Gbp, 10,000 32-mers, `opencl`", partial(genome, "opencl")),
        ("report", "1 Gbp of reads, 10,000 32-mers, `--report`", partial(reads, "scan")),
        ("filter", "1 Gbp of reads, 10,000 32-mers, `filter -v`", partial(reads, "filter")),
    ):
        yield Case(f"tenfold/{name}", workload, partial(tenfold, job))
    piped = "One record of 1 Gbp through a pipe, `cpu`, `-j 2`"
    yield Case("memory/record", f"{piped}, 10,000 32-mers", partial(one_record, "bacterium"))
    yield Case(
        "memory/poly-a", f"{piped}, poly-A with a hit at every position", partial(one_record, "poly-a")
    )


def genome(engine: str, bench: Bench) -> tuple[str, Command]:
    text = bench.data.genome()
    return engine, search(text, bench.data.patterns(text, 10_000, 32), *BED)


def reads(command: str, bench: Bench) -> tuple[str, Command]:
    text = bench.data.reads()
    options = ["-v"] if command == "filter" else [*BED, "--report", "/dev/null"]
    return "cpu", search(text, bench.data.patterns(text, 10_000, 32), *options, command=command)


def describe(row: Row, usual: Run, large: Run) -> None:
    for title, run in (("Usual", usual), ("Ten times", large)):
        row.cells[title] = f"{secs(run.seconds)}, {row.keep(title, run).peak_mib:,.0f} MiB"


def tenfold(job: Callable[[Bench], tuple[str, Command]], bench: Bench, row: Row) -> None:
    engine, arguments = job(bench)
    usual, large = (bench.once(engine, [*arguments, *[arguments[-1]] * more]) for more in (0, 9))
    describe(row, usual, large)
    row.agree("the usual input", 10 * usual.hits, large.hits)


def one_record(kind: str, bench: Bench, row: Row) -> None:
    text = bench.data.generated(kind, PIECE_LETTERS)
    patterns = (
        bench.data.listed("poly-a", ["A" * 32]) if kind == "poly-a" else bench.data.patterns(text, 10_000, 32)
    )
    command = bench.command("cpu", search(text, patterns, *BED, "-j", 2)[:-1])
    usual, large = (
        joined(text.path, PIECES * times, command, 10 * times * bench.timeout) for times in (1, 10)
    )
    describe(row, usual, large)
    row.at_least(f"under {MOST_MIB} MiB", MOST_MIB, max(usual.peak_mib, large.peak_mib))


def joined(fasta: Path, copies: int, command: Command, timeout: float) -> Run:
    """Pipes copies of the file's letters to `command` as one record."""
    script = 'echo ">one"; for _ in $(seq "$2"); do grep -v ">" "$1"; done'
    with subprocess.Popen(["sh", "-c", script, "sh", fasta, str(copies)], stdout=subprocess.PIPE) as source:
        assert source.stdout
        return execute(command, timeout, stdin=source.stdout)
