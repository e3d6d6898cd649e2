"""Rows as console lines, and as the tables of docs/performance.md."""

import re
import statistics
from dataclasses import replace
from pathlib import Path

from . import plot
from .cases import CASES, classic
from .results import Row, secs, times

#: The groups in each pair of markers.
SECTIONS = {
    "device": ("kernel", "stream", "whole", "dense"),
    "identical": ("identical",),
    "cpu": ("cpu",),
    "tools": ("seqkit", "sassy"),
    "input": ("input",),
    "cliff": ("cliff",),
    "tables": ("tables",),
    "approximate": ("approximate", "profile"),
    "classic": ("classic",),
    "growth": ("tenfold", "memory"),
}
STAGES = "patterns tables devices start-up scan read parse search format write upload kernel download"
AUTO_MARGIN = 1.1


def line(row: Row, with_profile: bool) -> str:
    """Short, since a remote console may keep only its last lines."""
    parts = [
        row.id,
        *(value if title == "wuscan" else f"{title} {value}" for title, value in row.cells.items()),
    ]
    if len(row.engines) > 1:
        parts.append(" ".join(f"{engine} {engine_time(seconds)}" for engine, seconds in row.engines.items()))
    if row.id.startswith("classic/") and row.values:
        parts = [row.id, *list(row.cells.values())[:2], *map(times, row.values.values())]
    parts.append(
        f"FAILED {row.error}"
        if row.error
        else f"{row.verdict} {row.score:.2f}"
        if row.score is not None
        else ""
    )
    text = " | ".join(filter(None, parts)).replace("`", "").replace("Beside ", "").replace(" GB/s", "G")
    for label, run in row.runs.items() if with_profile else ():
        if "engine" in run["stats"]:
            stages = ((key, run["stats"][key].split()[0]) for key in STAGES.split() if key in run["stats"])
            text += f"\n     {label}: " + " ".join(f"{key} {value}" for key, value in stages if float(value))
    return text


def engine_time(seconds: float) -> str:
    return secs(seconds) if seconds > 0 else f"over {secs(-seconds)}"


def auto_rows(rows: list[Row]) -> list[Row]:
    derived = []
    for row in rows:
        fixed = [seconds for engine, seconds in row.engines.items() if engine != "auto" and seconds > 0]
        if "auto" not in row.engines or not fixed:
            continue
        cells = {
            f"`{engine}`": engine_time(row.engines[engine]) if engine in row.engines else ""
            for engine in ("auto", "cpu", "opencl")
        }
        ratio = abs(row.engines["auto"]) / min(fixed)
        cells["Over the best"] = times(ratio)
        workload = re.sub(r", `(cpu|opencl)`|, after start-up|, whole process", "", row.workload)
        derived.append(replace(row, workload=workload, cells=cells, checks=[], error=""))
        derived[-1].at_least(times(AUTO_MARGIN), AUTO_MARGIN, ratio)
    return derived


def classic_summary(rows: list[Row]) -> list[Row]:
    large = tuple(f"classic/{name}-" for name in classic.LARGE)
    cells = [row for row in rows if row.id.startswith(large) and not row.error]
    expected = sum(case.id.startswith(large) for case in CASES)
    derived = []
    for label in classic.SERIALS if cells else ():
        gains = [row.values[label] for row in cells]
        for name, gain, wanted in (
            ("geometric mean", statistics.geometric_mean(gains), 100),
            ("worst cell", min(gains), 5),
        ):
            workload = f"Classic grid against {label}: {name}"
            summary = Row(f"classic/{name}", workload, cells[0].machine, cells[0].scale)
            summary.cells = {"Speed-up": times(gain), "Cells": f"{len(cells)} of {expected}"}
            summary.at_least(times(wanted), gain, wanted)
            derived.append(summary)
    return derived


def machine_of(row: Row) -> str:
    return row.machine + ("" if row.scale == 1 else f"; workloads at {row.scale:g} of their stated size")


def table(rows: list[Row], letters: dict[str, str]) -> str:
    if not rows:
        return "Not measured."
    # The fullest row sets the order of the columns.
    titles = dict.fromkeys(
        title for row in sorted(rows, key=lambda row: -len(row.cells)) for title in row.cells
    )
    columns = {"Workload": [row.workload for row in rows]}
    columns |= {title: [row.cells.get(title, "") for row in rows] for title in titles}
    columns["Target"] = [row.target for row in rows]
    columns["Result"] = [
        f"**failed**: {row.error}" if row.error else row.verdict.replace("missed", "**missed**")
        for row in rows
    ]
    columns["Agrees with"] = [", ".join(row.checks) for row in rows]
    if len(letters) > 1:
        columns["Machine"] = [letters[machine_of(row)] for row in rows]
    columns = {title: cells for title, cells in columns.items() if any(cells)}
    lines = [list(columns), ["---"] * len(columns), *zip(*columns.values(), strict=True)]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |" for cells in lines)


def write(docs: Path, recorded: dict[str, Row]) -> None:
    rows = list(recorded.values())
    machines = dict.fromkeys(map(machine_of, rows))
    letters = {machine: chr(ord("A") + number) for number, machine in enumerate(machines)}
    parts = {
        name: table([row for row in rows if row.id.split("/")[0] in groups], letters)
        for name, groups in SECTIONS.items()
    }
    parts["auto"] = table(auto_rows(rows), letters)
    parts["classic-summary"] = table(classic_summary(rows), letters)
    parts["machines"] = "\n".join(f"- Machine {letter}: {machine}." for machine, letter in letters.items())
    if missing := [f"`{case.id}`" for case in CASES if case.id not in recorded]:
        parts["machines"] += f"\n- Not measured: {', '.join(missing) if rows else 'every row'}."
    page = docs / "performance.md"
    markers = re.compile(r"<!-- begin ([\w-]+) -->.*?<!-- end -->", re.DOTALL)
    page.write_text(
        markers.sub(lambda at: f"<!-- begin {at[1]} -->\n{parts[at[1]]}\n<!-- end -->", page.read_text())
    )
    plotted = [
        row
        for row in rows + classic_summary(rows)
        if not row.id.startswith(("identical/", "tables/", "tenfold/", "memory/"))
    ]
    (docs / "performance.svg").write_text(plot.against_targets(plotted))
