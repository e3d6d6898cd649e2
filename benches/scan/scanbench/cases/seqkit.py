"""Whole jobs beside seqkit."""

import filecmp
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ..bench import BED, Bench, Case, search
from ..process import Command
from ..results import Row, figure, gbs, secs, times

#: AccI, AvaI, BanI, BglI, BstEII, BstXI, HaeII, HincII, SfiI and StyI.
SITES = "GTMKAC CYCGRG GGYRCC GCCNNNNNGGC GGTNACC CCANNNNNNTGG RGCGCY GTYRAC GGCCNNNNNGGCC CCWWGG"
SEQKIT_GREP_BYTES = 400_000


def cases() -> Iterator[Case]:
    yield Case("seqkit/31-mers", "E. coli K-12, 10,000 31-mers", kmers)
    yield Case("seqkit/enzymes", "E. coli K-12, 10 enzyme sites with IUPAC codes", enzymes)
    yield Case("seqkit/mismatches", "E. coli K-12, 100 20-mers, 3 mismatches, `cpu`", mismatches)
    yield Case("seqkit/filter", "`filter -v`, 10,000 31-mers, plain FASTQ, `cpu`", read_filter)


def kmers(bench: Bench, row: Row) -> None:
    locate(bench, row, "auto", bench.data.patterns(bench.data.ecoli(), 10_000, 31), [], ["-F", ""], 20)


def enzymes(bench: Bench, row: Row) -> None:
    locate(bench, row, "auto", bench.data.listed("enzymes", SITES.split()), [], ["-d"], 20)


def mismatches(bench: Bench, row: Row) -> None:
    locate(bench, row, "cpu", bench.data.patterns(bench.data.ecoli(), 100, 20), ["-m", "3"], ["-m 3"], 50)


def locate(
    bench: Bench,
    row: Row,
    engine: str,
    patterns: Path,
    options: list[str],
    variants: list[str],
    wanted: float,
) -> None:
    text, fasta, ours = bench.data.ecoli(), bench.data.as_fasta(patterns), bench.scratch("wuscan")
    arguments = search(text, fasta, *BED, *options)
    run = bench.engines(row, engine, arguments)
    row.cells["wuscan"] = secs(run.seconds)
    common: Command = ["locate", "--bed", "-j", bench.threads, "-f", fasta, text.path]
    flags, peer, theirs = bench.fastest(
        row, "seqkit", {flags: [*common, *flags.split()] for flags in variants}
    )
    row.cells["Beside"] = f"`{f'seqkit locate {flags}'.strip()}` {secs(peer.seconds)}"
    row.cells["Ratio"] = times(peer.seconds / run.seconds)
    row.at_least(times(wanted), peer.seconds / run.seconds, wanted)
    bench.once(engine, arguments, ours)
    row.agree("seqkit", sites(ours), sites(theirs))


def sites(bed: Path) -> list[tuple[str, ...]]:
    """BED rows without the score, which seqkit leaves at 0."""
    return sorted((*fields[:4], fields[5]) for fields in map(str.split, bed.read_text().splitlines()))


def read_filter(bench: Bench, row: Row) -> None:
    text, ours = bench.data.reads(), bench.scratch("wuscan")
    part = bench.data.prefix(text, SEQKIT_GREP_BYTES)
    patterns = bench.data.patterns(part, 10_000, 31, "--present-every", "100")
    keep_clean = partial(search, command="filter")
    run = bench.engines(row, "cpu", keep_clean(text, patterns, "-v"))
    rate = text.size / run.seconds / 1e9
    row.cells["wuscan"] = gbs(rate)
    grep: Command = ["grep", "-s", "-v", "-j", bench.threads, "-f", patterns, part.path]
    _, peer, theirs = bench.fastest(row, "seqkit", {"": grep})
    peer_rate = part.size / peer.seconds / 1e9
    row.cells["Beside"] = (
        f"`seqkit grep -s` {figure(peer_rate * 1000)} MB/s on the first {part.size / 1e3:.0f} kB"
    )
    row.cells["Ratio"] = times(rate / peer_rate)
    row.at_least(times(20), rate / peer_rate, 20)
    bench.once("cpu", keep_clean(part, patterns, "-v"), ours)
    row.agree("seqkit", True, filecmp.cmp(ours, theirs, shallow=False))
