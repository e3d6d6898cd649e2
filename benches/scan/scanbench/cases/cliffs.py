"""Input that defeats a naive filter, and pattern sets of growing size."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from ..bench import BED, COUNT, Bench, Case, search
from ..process import Run
from ..results import Row, figure, gbs, secs, times
from ..workloads import Text, Workloads

HOSTILE_LETTERS = 500e6
TOLERATED = 5
Job = tuple[Text, Path]


def ordinary(data: Workloads, *options: str) -> Job:
    return data.contigs(), data.patterns(data.contigs(), 10_000, 32, *options)


def poly_a(data: Workloads) -> Job:
    near_misses = ["A" * at + "C" + "A" * (31 - at) for at in range(32)]
    return data.generated("poly-a", HOSTILE_LETTERS), data.listed(
        "near-poly-a", near_misses, ordinary(data)[1]
    )


def tandem(data: Workloads) -> Job:
    text = data.generated("tandem", HOSTILE_LETTERS)
    return text, data.patterns(text, 10_000, 32, "--near-miss")


def common_suffix(data: Workloads) -> Job:
    return ordinary(data, "--suffix", "CA" * 8)


def short_pattern(data: Workloads) -> Job:
    return data.contigs(), data.listed("4-mer", ["GATC"], ordinary(data)[1])


def cases() -> Iterator[Case]:
    for name, workload, job in (
        ("poly-a", "Poly-A; 32 more patterns are poly-A but for one letter", poly_a),
        ("tandem", "Tandem repeats; half the patterns match but for one letter", tandem),
        ("suffix", "Every pattern ends in (CA)₈, a common microsatellite", common_suffix),
        ("4-mer", "GATC among the 32-mers", short_pattern),
    ):
        yield Case(f"cliff/{name}", workload, partial(cliff, job))
    for count in (10**4, 10**5, 10**6, 10**7):
        yield Case(f"tables/{count}", f"{count:,} 32-mers", partial(tables, count))


_ordinary_runs: dict[str, Run] = {}


def cliff(job: Callable[[Workloads], Job], bench: Bench, row: Row) -> None:
    slowdowns, hits = [], []
    for engine in ("cpu", "opencl") if bench.device_runs else ("cpu",):
        if engine not in _ordinary_runs:
            _ordinary_runs[engine] = bench.wuscan(
                row, engine, search(*ordinary(bench.data), *COUNT), "ordinary"
            )
        run = bench.wuscan(row, engine, search(*job(bench.data), *COUNT))
        rate = run.rate("bytes", "scan")
        slowdowns.append(_ordinary_runs[engine].rate("bytes", "scan") / rate)
        hits.append(run.hits)
        row.cells[f"`{engine}`"] = f"{gbs(rate)}, {times(slowdowns[-1])} the time"
    row.cells["Hits"] = f"{hits[0]:,}"
    row.at_least(f"at most {TOLERATED}×", TOLERATED, max(slowdowns))
    if len(hits) == 2:
        row.agree("other engines", *hits)


def tables(count: int, bench: Bench, row: Row) -> None:
    text = bench.data.ecoli()
    run, tenth = (
        bench.wuscan(row, "cpu", search(text, bench.data.patterns(text, size, 32), *BED), label)
        for size, label in ((count, "cpu"), (count // 10, "a tenth"))
    )
    row.cells["Reading patterns"] = secs(run.number("patterns"))
    row.cells["Building tables"] = secs(run.number("tables"))
    row.cells["Peak memory"] = f"{run.peak_mib:,.0f} MiB"
    seconds, before = (max(each.number("patterns") + each.number("tables"), 0.001) for each in (run, tenth))
    growth = (seconds / before, run.peak_mib / tenth.peak_mib)
    row.cells["Growth from a tenth"] = f"time {figure(growth[0])}×, memory {figure(growth[1])}×"
    row.at_least("linear: under 15×", 15, max(growth))
