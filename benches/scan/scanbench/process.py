"""Runs a command under a time limit, and measures it."""

import contextlib
import os
import re
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

Command = Sequence[str | Path | int]
MOST_REPEATS = 7


class BenchError(Exception):
    """A row cannot be measured."""


class TimedOutError(BenchError):
    """A command ran past its limit."""


@dataclass
class Run:
    """One finished command, and the `key: value` lines that it printed."""

    command: list[str]
    seconds: float
    peak_mib: float
    stats: dict[str, str]
    repeats: int = 1

    def number(self, key: str) -> float:
        try:
            return float(self.stats[key].split()[0].replace(",", ""))
        except (KeyError, IndexError, ValueError):
            raise BenchError(f"{Path(self.command[0]).name} printed no number for '{key}'") from None

    def rate(self, amount: str, seconds: str | None = None) -> float:
        """Thousand millions of `amount` a second, over one stage or else over the whole process."""
        taken = self.number(seconds) if seconds else self.seconds
        if taken <= 0:
            raise BenchError(f"'{seconds}' is too short to measure; raise --scale")
        return self.number(amount) / taken / 1e9

    @property
    def hits(self) -> int:
        return int(self.number("hits"))


def execute(
    command: Command,
    timeout: float,
    *,
    output: Path | None = Path(os.devnull),
    stdin: IO[bytes] | int = subprocess.DEVNULL,
    allowed: Sequence[int] = (0,),
) -> Run:
    """With `output` None, standard output is read for stats as standard error is."""
    words = [str(word) for word in command]
    expired = threading.Event()
    # A child starts from this process's peak memory, so bring that down to the present size.
    with contextlib.suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")
    with tempfile.TemporaryFile() as log, (output or Path(os.devnull)).open("wb") as sink:
        started = time.perf_counter()
        process = subprocess.Popen(words, stdin=stdin, stdout=sink if output else log, stderr=log)

        def expire() -> None:
            expired.set()
            process.kill()

        timer = threading.Timer(timeout, expire)
        timer.start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
            process.returncode = os.waitstatus_to_exitcode(status)
        except ChildProcessError:
            # `kill` collects a process that ended at the very limit.
            expired.set()
        finally:
            timer.cancel()
        log.seek(0)
        text = log.read().decode(errors="replace")
    name = Path(words[0]).name
    if expired.is_set():
        raise TimedOutError(f"{name} ran past {timeout:.3g} s")
    if process.returncode not in allowed:
        raise BenchError(f"{name} exited with {process.returncode}: {' '.join(text.split())[:300]}")
    stats: dict[str, str] = {}
    for key, value in re.findall(r"^([a-z][a-z -]*): +(.*)$", text, re.MULTILINE):
        stats[key] = f"{stats[key]}; {value}" if key in stats else value
    return Run(words, seconds, usage.ru_maxrss / 1024, stats)


def median_run(once: Callable[[], Run], seconds: float) -> Run:
    """Repeats while another run fits into `seconds`. Of an even number, the faster middle run is taken."""
    runs = [once()]
    while len(runs) < MOST_REPEATS and sum(run.seconds for run in runs) + runs[-1].seconds <= seconds:
        runs.append(once())
    middle = sorted(runs, key=lambda run: run.seconds)[(len(runs) - 1) // 2]
    middle.repeats = len(runs)
    return middle
