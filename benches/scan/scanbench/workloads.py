"""Texts and pattern sets, each made when a row first asks for it."""

import math
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from .process import BenchError, Command, execute
from .programs import RealData, gunzip

GENERATION_TIMEOUT = 900
FEWEST_LETTERS = 200_000
ALPHABETS = {"protein": "protein", "english": "bytes"}


@dataclass(frozen=True)
class Text:
    """A file, or a directory of files."""

    path: Path
    alphabet: str

    @property
    def files(self) -> list[Path]:
        return sorted(self.path.iterdir()) if self.path.is_dir() else [self.path]

    @property
    def size(self) -> int:
        return sum(file.stat().st_size for file in self.files)


class Workloads:
    """Sizes are given as at scale 1. A folder that is kept serves later runs at any scale."""

    def __init__(self, tools: Path, folder: Path, scale: float, real: RealData) -> None:
        self.tools, self.folder, self.scale, self.real = tools, folder, scale, real

    def scaled(self, size: float, least: int = FEWEST_LETTERS) -> int:
        return int(max(size * self.scale, min(size, least)))

    def generated(self, kind: str, letters: float, *, files: int = 1, packing: str = "plain") -> Text:
        """`letters` is the sum over all files."""
        each = self.scaled(letters) // files
        options = [f"--letters={each}", f"--packing={packing}"] + ([f"--files={files}"] if files > 1 else [])
        path = self._once(
            f"{kind}-{files}x{each}.{packing}",
            lambda out: execute([self.tools, "generate", kind, out, *options], GENERATION_TIMEOUT),
        )
        return Text(path, ALPHABETS.get(kind, "dna"))

    def genome(self) -> Text:
        return self.generated("mammal", 3.1e9)

    def contigs(self) -> Text:
        return self.generated("contigs", 1e9)

    def reads(self) -> Text:
        return self.generated("reads", 1e9)

    def ecoli(self) -> Text:
        whole = Text(self._unpacked("ecoli.fa", [self.real.ecoli]), "dna")
        return self.prefix(whole, whole.size)

    def bacteria(self, size: float) -> Text:
        return self._repeated(self._unpacked("bacteria.fa", self.real.genomes), size, "dna")

    def proteins(self, size: float) -> Text:
        return self._repeated(self._unpacked("proteins.fa", [self.real.proteins]), size, "protein")

    def patterns(self, text: Text, count: int, length: int, *options: str) -> Path:
        """Every other pattern is from `text`. Below scale 1, sets of over 100 shrink too."""
        count = max(min(count, 100), int(count * math.sqrt(min(self.scale, 1))))
        arguments: Command = ["--alphabet", text.alphabet, "--count", count, "--length", length, *options]
        return self._once(
            f"{count}x{length}{''.join(options)}-of-{text.path.name}.txt",
            lambda out: execute([self.tools, "patterns", text.files[0], out, *arguments], GENERATION_TIMEOUT),
        )

    def listed(self, name: str, patterns: list[str], beside: Path | None = None) -> Path:
        """A few given patterns, after those of the file `beside`."""
        lines = (beside.read_text() if beside else "") + "".join(f"{pattern}\n" for pattern in patterns)
        return self._once(
            f"{name}-{beside.name if beside else 'alone.txt'}", lambda out: out.write_text(lines)
        )

    def as_fasta(self, patterns: Path) -> Path:
        records = "".join(f">p{number}\n{line}\n" for number, line in enumerate(patterns.read_text().split()))
        return self._once(f"{patterns.name}.fa", lambda out: out.write_text(records))

    def prefix(self, text: Text, size: float) -> Text:
        """About `size` bytes from the start of the files, ending with a whole line or FASTQ record."""
        size = self.scaled(size, least=FEWEST_LETTERS // 4)
        files = text.files
        if size >= text.size:
            return text

        def write(out: Path) -> None:
            if len(files) == 1:
                _copy_start(files[0], out, size)
                return
            out.mkdir()
            for file in files:
                _copy_start(file, out / file.name, size // len(files))

        return Text(self._once(f"first-{size}-of-{text.path.name}", write), text.alphabet)

    def _unpacked(self, name: str, sources: list[Path]) -> Path:
        if not sources or not all(source.exists() for source in sources):
            raise BenchError(f"no real data for {name}; install ragout-examples and mmseqs2-examples")

        def write(out: Path) -> None:
            part = self.folder / "unpacked.part"
            with out.open("wb") as joined:
                for source in sources:
                    gunzip(source, part)
                    _append(part, joined)

        return self._once(name, write)

    def _repeated(self, source: Path, size: float, alphabet: str) -> Text:
        copies = math.ceil(self.scaled(size) / source.stat().st_size)

        def write(out: Path) -> None:
            with out.open("wb") as joined:
                for _ in range(copies):
                    _append(source, joined)

        return Text(self._once(f"{copies}x-{source.name}", write), alphabet)

    def _once(self, name: str, write: Callable[[Path], object]) -> Path:
        path, partial = self.folder / name, self.folder / f"{name}.partial"
        if not path.exists():
            shutil.rmtree(partial, ignore_errors=True)
            write(partial)
            partial.rename(path)
        return path


def _append(source: Path, joined: BinaryIO) -> None:
    with source.open("rb") as part:
        shutil.copyfileobj(part, joined, 1 << 20)
        part.seek(-1, os.SEEK_END)
        if part.read() != b"\n":
            joined.write(b"\n")


def _copy_start(source: Path, target: Path, size: int) -> None:
    with source.open("rb") as whole, target.open("wb") as start:
        is_fastq = whole.read(1) == b"@"
        whole.seek(size)
        whole.readline()
        end = whole.tell()
        # Generated qualities never begin with '@'.
        while is_fastq and whole.readline()[:1] not in (b"@", b""):
            end = whole.tell()
        whole.seek(0)
        while block := whole.read(min(1 << 20, end - whole.tell())):
            start.write(block)
