"""Exact search on a machine with a GPU."""

import hashlib
from collections.abc import Callable, Iterator
from functools import partial

from ..bench import BED, CAREFULLY, COUNT, Bench, Case, search
from ..results import Row, figure, gbs, secs
from ..workloads import Text, Workloads

STREAM_PASSES = 7
KERNEL_ALONE = ("-j", "1", "--chunk-size", "512M")


def cases() -> Iterator[Case]:
    for count, rate in ((10_000, 1000), (1_000_000, 300)):
        yield Case(
            f"kernel/{count}", f"Kernel alone: {count:,} 32-mers, one strand", partial(kernel, count, rate)
        )
    yield Case("stream/22GB", "22 GB of FASTA, 10,000 32-mers, `opencl`, after start-up", stream)
    for count, seconds in ((10_000, 0.5), (1_000_000, 1.5)):
        yield Case(
            f"whole/{count}", f"3.1 Gbp, {count:,} 32-mers, whole process", partial(whole, count, seconds)
        )
    yield Case("dense/8-mers", "3.1 Gbp, 1,000 8-mers, BED to /dev/null, whole process", dense)
    yield Case("dense/very", "1 Gbp, 10,000 8-mers, BED to /dev/null, whole process", very_dense)
    for name, title, text in (
        ("ecoli", "E. coli K-12", Workloads.ecoli),
        ("3.1Gbp", "3.1 Gbp", Workloads.genome),
    ):
        yield Case(f"identical/{name}", f"{title}, 10,000 32-mers, TSV", partial(identical, text))


def kernel(count: int, wanted: float, bench: Bench, row: Row) -> None:
    text = bench.data.contigs()
    patterns = bench.data.patterns(text, count, 32)
    run = bench.wuscan(row, "opencl", search(text, patterns, "-P", *BED, *KERNEL_ALONE))
    row.cells["wuscan"] = gbs(run.rate("letters", "kernel"))
    row.at_least(gbs(wanted), run.rate("letters", "kernel"), wanted)
    row.agree("other engines", run.hits, bench.once("cpu", search(text, patterns, "-P", *COUNT)).hits)


def stream(bench: Bench, row: Row) -> None:
    text = bench.data.genome()
    patterns = bench.data.patterns(text, 10_000, 32)
    read = row.keep("read", bench.repeat(lambda: bench.tool("read", text.path))).rate("bytes", "scan")
    upload = row.keep("upload", bench.tool("upload", bench.data.scaled(256 << 20))).rate("bytes", "scan")
    run = bench.engines(row, "opencl", [*search(text, patterns, *BED), *[text.path] * (STREAM_PASSES - 1)])
    row.cells["wuscan"] = f"{gbs(run.rate('bytes', 'scan'))}, {run.peak_mib:,.0f} MiB"
    row.cells["Beside"] = f"read {gbs(read)}, pinned upload {gbs(upload)}"
    wanted = 0.7 * min(read, upload)
    row.at_least(f"70% of the slower: {gbs(wanted)}", run.rate("bytes", "scan"), wanted)
    row.agree("one pass", run.hits, STREAM_PASSES * bench.once("cpu", search(text, patterns, *COUNT)).hits)


def whole(count: int, wanted: float, bench: Bench, row: Row) -> None:
    text = bench.data.genome()
    run = bench.engines(row, "auto", search(text, bench.data.patterns(text, count, 32), *BED), CAREFULLY)
    row.cells["wuscan"] = f"{secs(run.seconds)}, {run.peak_mib:,.0f} MiB"
    row.within(run.seconds, wanted)


def dense(bench: Bench, row: Row) -> None:
    rows_a_second(bench, row, bench.data.genome(), 1000)


def very_dense(bench: Bench, row: Row) -> None:
    rows_a_second(bench, row, bench.data.contigs(), 10_000)


def rows_a_second(bench: Bench, row: Row, text: Text, count: int) -> None:
    run = bench.engines(row, "auto", search(text, bench.data.patterns(text, count, 8), *BED))
    millions = run.rate("hits") * 1000
    row.cells["wuscan"] = f"{figure(millions)} million rows/s"
    row.at_least("100 million rows/s", millions, 100)


def identical(source: Callable[[Workloads], Text], bench: Bench, row: Row) -> None:
    text, output = source(bench.data), bench.scratch("identical")
    arguments = search(text, bench.data.patterns(text, 10_000, 32))
    digests = []
    for engine in ("cpu", "opencl"):
        run = row.keep(engine, bench.once(engine, arguments, output))
        row.cells[f"`{engine}`"] = secs(run.seconds)
        with output.open("rb") as rows:
            digests.append(hashlib.file_digest(rows, "sha256").hexdigest())
    row.cells |= {"Rows": f"{run.hits:,}", "SHA-256": digests[1][:12]}
    row.agree("`cpu`, byte for byte", *digests)
    row.at_least("identical", 1, 1)
