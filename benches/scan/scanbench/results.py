"""Measured rows, and the JSON files that hold them."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from .process import BenchError, Run


@dataclass
class Row:
    id: str
    workload: str
    machine: str
    scale: float
    #: Figures by column heading.
    cells: dict[str, str] = field(default_factory=dict)
    target: str = ""
    #: Measured over target, turned so that 1 or more meets it.
    score: float | None = None
    #: Whole-process seconds by engine. One that was stopped has its limit, negated.
    engines: dict[str, float] = field(default_factory=dict)
    #: Numbers that a summary row is made from.
    values: dict[str, float] = field(default_factory=dict)
    checks: list[str] = field(default_factory=list)
    error: str = ""
    #: Every command with its stats: the profile of the row.
    runs: dict[str, dict[str, Any]] = field(default_factory=dict)

    def keep(self, label: str, run: Run) -> Run:
        command = " ".join(Path(word).name if word.startswith("/") else word for word in run.command[:24])
        self.runs[label] = {
            "command": command,
            "seconds": round(run.seconds, 4),
            "repeats": run.repeats,
            "peak_mib": round(run.peak_mib),
            "stats": run.stats,
        }
        return run

    def at_least(self, target: str, measured: float, wanted: float) -> None:
        self.target, self.score = target, round(measured / wanted, 3)

    def within(self, seconds: float, wanted: float) -> None:
        self.at_least(f"{wanted:g} s", wanted, seconds)

    def agree(self, label: str, ours: object, theirs: object) -> None:
        if ours != theirs:
            raise BenchError(f"results differ from {label}: {str(ours)[:70]} and {str(theirs)[:70]}")
        if label not in self.checks:
            self.checks.append(label)

    @property
    def verdict(self) -> str:
        if self.error:
            return "failed"
        return "" if self.score is None else "met" if self.score >= 1 else "missed"


def load(path: Path) -> dict[str, Row]:
    return {row["id"]: Row(**row) for row in json.loads(path.read_text())}


def save(path: Path, rows: dict[str, Row]) -> None:
    """One row a line, so that a partial run changes only its own lines."""
    lines = ",\n".join(json.dumps(asdict(row), ensure_ascii=False) for row in rows.values())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"[\n{lines}\n]\n")


def figure(value: float) -> str:
    """Three significant digits, without an exponent."""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:.3g}" if value >= 0.001 else f"{value:.6f}"


def gbs(rate: float) -> str:
    return f"{figure(rate)} GB/s"


def secs(seconds: float) -> str:
    return f"{figure(seconds)} s"


def times(ratio: float) -> str:
    return f"{figure(ratio)}×"
