"""What every row needs: wuscan on each engine, the peers, and the machine."""

import os
import platform
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from .process import BenchError, Command, Run, TimedOutError, execute, median_run
from .results import Row
from .workloads import Text, Workloads

COUNT = ("--format", "count")
BED = ("--format", "bed")
#: Seconds to spend on repeats of a command, and of one whose target is a time.
BRIEFLY, CAREFULLY = 0.35, 1.7
#: An engine that only stands beside the measured one is stopped when it has clearly lost.
LEAST_RIVAL_TIMEOUT = 1.5


@dataclass
class Case:
    """A row before it is measured. The id is `group/name`."""

    id: str
    workload: str
    measure: Callable[["Bench", Row], None]


def search(text: Text, patterns: Path, *options: str | int, command: str = "scan") -> Command:
    return [command, "--alphabet", text.alphabet, "-f", patterns, *options, text.path]


@dataclass
class Bench:
    programs: dict[str, Path]
    data: Workloads
    flags: list[str]
    timeout: float
    patience: float
    rivals: bool
    threads: int = len(os.sched_getaffinity(0))

    def program(self, name: str) -> Path:
        if name not in self.programs:
            raise BenchError(f"{name} is not installed")
        return self.programs[name]

    def scratch(self, name: str) -> Path:
        return self.data.folder / f"output-{name}"

    def repeat(self, once: Callable[[], Run], seconds: float = BRIEFLY) -> Run:
        return median_run(once, seconds * self.patience)

    def tool(self, *arguments: str | Path | int) -> Run:
        return execute([self.program("scan-tools"), *arguments], self.timeout, output=None)

    def command(self, engine: str, arguments: Command) -> Command:
        """An option in --flags replaces the row's own value for it."""
        words = [*arguments, "--engine", engine, "--stats"]
        for option in {"-j", "--chunk-size", "--engine", "--format"} & set(self.flags) & set(words):
            del words[words.index(option) : words.index(option) + 2]
        return [self.program("wuscan"), *words, *self.flags]

    def once(self, engine: str, arguments: Command, output: Path = Path(os.devnull)) -> Run:
        return execute(self.command(engine, arguments), self.timeout, output=output)

    def wuscan(self, row: Row, engine: str, arguments: Command, label: str = "") -> Run:
        return row.keep(label or engine, self.repeat(lambda: self.once(engine, arguments)))

    def engines(self, row: Row, engine: str, arguments: Command, seconds: float = BRIEFLY) -> Run:
        """Measures `engine`, and then the others for the comparison with `auto`."""
        measured = row.keep(engine, self.repeat(lambda: self.once(engine, arguments), seconds))
        row.engines[engine] = round(measured.seconds, 4)
        limit = min(self.timeout, max(LEAST_RIVAL_TIMEOUT, 2 * measured.seconds))
        for rival in ("cpu", "auto", "opencl") if self.rivals else ():
            hopeless = rival == "opencl" and 0 < row.engines["cpu"] < self.device_start
            if rival == engine or hopeless:
                continue
            try:
                run = row.keep(
                    rival, self.repeat(partial(execute, self.command(rival, arguments), limit), seconds)
                )
            except TimedOutError:
                row.engines[rival] = -round(limit, 2)
                continue
            row.engines[rival] = round(run.seconds, 4)
            row.agree("other engines", measured.stats.get("hits"), run.stats.get("hits"))
        return measured

    def fastest(self, row: Row, name: str, variants: dict[str, Command]) -> tuple[str, Run, Path]:
        """A peer at the best of several sets of flags: the flags, the run and its output."""
        best: tuple[str, Run, Path] | None = None
        problem = BenchError(f"no flags for {name}")
        for number, (flags, arguments) in enumerate(variants.items()):
            command, output = [self.program(name), *arguments], self.scratch(f"{name}-{number}")
            try:
                run = self.repeat(
                    partial(execute, command, best[1].seconds if best else self.timeout, output=output)
                )
            except BenchError as error:
                problem = error
                continue
            row.keep(f"{name} {flags}".strip(), run)
            if best is None or run.seconds < best[1].seconds:
                best = (flags, run, output)
        if best is None:
            raise problem
        return best

    @cached_property
    def device_runs(self) -> list[Run]:
        """The smallest job on OpenCL, run twice because the first fills the driver's cache. Empty without OpenCL."""
        text = self.data.generated("bacterium", 10_000)
        try:
            command = self.command("opencl", search(text, self.data.patterns(text, 100, 32)))
            return [execute(command, max(self.timeout, 60)) for _ in range(2)]
        except BenchError:
            return []

    @property
    def device_start(self) -> float:
        return min((run.seconds for run in self.device_runs), default=float("inf"))

    @cached_property
    def machine(self) -> str:
        info = Path("/proc/cpuinfo").read_text()
        model = re.search(r"model name\s*: (.*)", info)
        vectors = "AVX-512" if "avx512bw" in info else "AVX2" if "avx2" in info else platform.machine()
        share = self.device_runs[0].stats.get("share", "") if self.device_runs else ""
        device = re.search(r"device \d+ \((.*?)\)(;|$)", share)
        processor = f"{self.threads} threads of {model[1] if model else 'a processor'} ({vectors})"
        return f"{processor}, {device[1] if device else 'no OpenCL device'}"
