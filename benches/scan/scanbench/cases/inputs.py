"""FASTQ, compression, many files and pipes, each beside what bounds it."""

import fcntl
import os
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ..bench import BED, Bench, Case, search
from ..process import Command, Run, execute
from ..results import Row, gbs, times
from ..workloads import Text

SMALL_GENOMES, SMALL_GENOME_LETTERS = 1000, 2e6
PIPE_BYTES = 1 << 20


def cases() -> Iterator[Case]:
    yield Case("input/fastq", "Plain FASTQ", fastq)
    yield Case("input/gzip", "One gzip FASTQ", one_gzip)
    yield Case("input/bgzf", "BGZF FASTQ", bgzf)
    yield Case("input/files", "1,000 genomes of 2 Mbp, plain", small_files)
    yield Case("input/files-gzip", "1,000 genomes of 2 Mbp, gzip", small_gzip_files)
    yield Case("input/stdin", "1 Gbp on standard input", standard_input)


def share_of(row: Row, rate: float, limit: str, limit_rate: float, wanted: float) -> None:
    row.cells |= {
        "wuscan": gbs(rate),
        "Beside": f"{limit} {gbs(limit_rate)}",
        "Ratio": f"{rate / limit_rate:.0%}",
    }
    row.at_least(f"{wanted:.0%}", rate / limit_rate, wanted)


def kmers(bench: Bench, text: Text, source: Text | None = None, *options: str | int) -> Command:
    return search(text, bench.data.patterns(source or text, 10_000, 32), *BED, *options)


def fastq(bench: Bench, row: Row) -> None:
    reads = bench.data.reads()
    fasta = bench.data.generated("bacterium", SMALL_GENOMES * SMALL_GENOME_LETTERS)
    run = bench.engines(row, "auto", kmers(bench, reads))
    share_of(
        row,
        run.rate("bytes"),
        "FASTA",
        bench.wuscan(row, "auto", kmers(bench, fasta), "fasta").rate("bytes"),
        0.5,
    )


def packed_reads(bench: Bench, letters: float, packing: str) -> tuple[Text, Text]:
    """Compressed reads, and the same reads plain."""
    return bench.data.generated("reads", letters, packing=packing), bench.data.generated("reads", letters)


def one_gzip(bench: Bench, row: Row) -> None:
    packed, plain = packed_reads(bench, 120e6, "gzip")
    run = bench.engines(row, "auto", kmers(bench, packed, plain))
    inflate = row.keep("inflate", bench.repeat(lambda: bench.tool("inflate", packed.path)))
    share_of(row, plain.size / run.seconds / 1e9, "one core inflating", inflate.rate("bytes", "scan"), 0.9)
    row.agree("the plain file", run.hits, bench.once("cpu", kmers(bench, plain)).hits)


def bgzf(bench: Bench, row: Row) -> None:
    packed, plain = packed_reads(bench, 300e6, "bgzf")
    run = bench.engines(row, "auto", kmers(bench, packed, plain))
    alone = bench.wuscan(row, "cpu", kmers(bench, packed, plain, "-j", 1), "one thread")
    gain = alone.seconds / run.seconds
    row.cells["wuscan"] = gbs(plain.size / run.seconds / 1e9)
    row.cells |= {"Beside": f"`-j 1` {gbs(plain.size / alone.seconds / 1e9)}", "Ratio": times(gain)}
    row.at_least(f"scales: {times(bench.threads / 2)}, half the threads", gain, bench.threads / 2)
    row.agree("the plain file", run.hits, bench.once("cpu", kmers(bench, plain)).hits)


def small_genomes(bench: Bench, packing: str) -> Text:
    return bench.data.generated(
        "bacterium", SMALL_GENOMES * SMALL_GENOME_LETTERS, files=SMALL_GENOMES, packing=packing
    )


def small_files(bench: Bench, row: Row) -> None:
    large = bench.data.generated("bacterium", SMALL_GENOMES * SMALL_GENOME_LETTERS)
    run = bench.engines(row, "auto", kmers(bench, small_genomes(bench, "plain")))
    one = bench.wuscan(row, "auto", kmers(bench, large), "one file")
    share_of(row, run.rate("bytes"), "one large file", one.rate("bytes"), 0.8)


def small_gzip_files(bench: Bench, row: Row) -> None:
    packed, plain = small_genomes(bench, "gzip"), small_genomes(bench, "plain")
    run = bench.engines(row, "auto", kmers(bench, packed, plain))
    inflate = row.keep("inflate", bench.repeat(lambda: bench.tool("inflate", *packed.files)))
    share_of(row, plain.size / run.seconds / 1e9, "all cores inflating", inflate.rate("bytes", "scan"), 0.8)
    row.agree("the plain files", run.hits, bench.once("cpu", kmers(bench, plain)).hits)


def standard_input(bench: Bench, row: Row) -> None:
    text = bench.data.contigs()
    arguments = kmers(bench, text)
    drain = partial(piped, text.path, [bench.program("scan-tools"), "drain"], bench.timeout, enlarge=True)
    scan = partial(piped, text.path, bench.command("auto", arguments[:-1]), bench.timeout, enlarge=False)
    pipe, run = row.keep("pipe", bench.repeat(drain)), row.keep("auto", bench.repeat(scan))
    share_of(row, text.size / run.seconds / 1e9, "an enlarged pipe", text.size / pipe.seconds / 1e9, 0.9)
    row.agree("the file", run.hits, bench.once("cpu", arguments).hits)


def piped(source: Path, command: Command, timeout: float, *, enlarge: bool) -> Run:
    """`cat source | command`. wuscan has to enlarge the pipe itself."""
    outlet, inlet = os.pipe()
    if enlarge:
        fcntl.fcntl(inlet, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
    with subprocess.Popen(["cat", source], stdout=inlet), os.fdopen(outlet, "rb") as stdin:
        os.close(inlet)
        return execute(command, timeout, stdin=stdin)
