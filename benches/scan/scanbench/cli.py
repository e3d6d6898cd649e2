"""The benchmark's command line."""

import argparse
import shlex
import sys
import tempfile
import time
from pathlib import Path

from . import programs, report, results
from .bench import Bench, Case
from .cases import CASES, GROUPS
from .process import BenchError
from .results import Row
from .workloads import Workloads

RECORDED = programs.HOME / "results.json"
DOCS = programs.REPOSITORY / "docs"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description="Runs wuscan beside its peers. A run at full scale without --flags or --results updates "
        "results.json and docs/performance.md.",
        epilog=f"groups: {', '.join(GROUPS)}",
    )
    add = parser.add_argument
    add("--only", default="", metavar="ID,...", help="groups, row ids or their beginnings")
    add("--skip", default="", metavar="ID,...", help="the same, to leave out")
    add("--list", action="store_true", help="print the row ids")
    add("--scale", type=float, default=1.0, help="size of the workloads; 0.002 is a dry run")
    add("--wuscan", type=Path, help="measure this binary, and build none")
    add("--flags", default="", help="more wuscan options, as in --flags='--chunk-size 8M'")
    add("--no-rivals", action="store_true", help="run only each row's own engine")
    add("--profile", action="store_true", help="print wuscan's stats under every row")
    add("--patience", type=float, default=1.0, help="multiplies the time for repeats; 0 runs everything once")
    add("--timeout", type=float, default=12.0, metavar="SECONDS", help="for one command (default 12)")
    add("--deadline", type=float, default=float("inf"), metavar="SECONDS", help="start no row after this")
    add("--work", type=Path, metavar="DIR", help="keep the workloads here for the next run")
    add("--ecoli", type=Path, metavar="FILE.gz", help="E. coli K-12, where ragout-examples is missing")
    add("--results", type=Path, metavar="FILE", help="save the rows here, and leave the docs alone")
    add("--bundle", type=Path, metavar="DIR", help="pack all that another machine needs to run DIR/run.py")
    add("--merge", type=Path, nargs="*", metavar="FILE", help="record saved rows, and rewrite the docs")
    return parser.parse_args()


def main() -> int:
    options = parse_arguments()
    try:
        cases = select(options.only, options.skip)
        if options.list:
            print("\n".join(f"{case.id:32} {case.workload}" for case in cases))
        elif options.merge is not None:
            record({key: row for path in options.merge for key, row in results.load(path).items()})
        else:
            with tempfile.TemporaryDirectory(prefix="scan-bench-") as temporary:
                return run(options, cases, options.work or Path(temporary))
    except (BenchError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


def select(only: str, skip: str) -> list[Case]:
    def matching(names: str) -> list[Case]:
        found: list[Case] = []
        for name in filter(None, names.split(",")):
            start = f"{name}/" if name in GROUPS else name
            exact = [case for case in CASES if case.id == name]
            cases = exact or [case for case in CASES if case.id.startswith(start)]
            if not cases:
                raise BenchError(f"no row begins with '{name}'; see --list")
            found += [case for case in cases if case not in found]
        return found

    skipped = matching(skip)
    return [case for case in matching(only) or CASES if case not in skipped]


def run(options: argparse.Namespace, cases: list[Case], work: Path) -> int:
    work = work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    found, real = programs.find(options.wuscan, work), programs.real_data(options.ecoli)
    if options.bundle:
        print(f"{options.bundle}: {programs.bundle(options.bundle, found, real) / 2**20:.1f} MiB")
        return 0
    started = time.monotonic()
    data = Workloads(found["scan-tools"], work, options.scale, real)
    bench = Bench(
        found, data, shlex.split(options.flags), options.timeout, options.patience, not options.no_rivals
    )
    path = options.results or (Path() if programs.IS_BUNDLE else programs.BUILD) / "scan-results.json"
    print(bench.machine, flush=True)
    rows: dict[str, Row] = {}
    for number, case in enumerate(cases):
        if time.monotonic() - started > options.deadline:
            print(f"past the deadline: {len(cases) - number} rows from {case.id} on were not run")
            break
        row = rows[case.id] = Row(case.id, case.workload, bench.machine, options.scale)
        try:
            case.measure(bench, row)
        except (BenchError, OSError, ZeroDivisionError) as error:
            row.error = str(error).replace(f"{work}/", "")
        results.save(path, rows)
        print(f"{time.monotonic() - started:3.0f}s {report.line(row, options.profile)}", flush=True)
    verdicts = [row.verdict for row in rows.values()]
    print(
        *(f"{verdicts.count(verdict)} {verdict}," for verdict in ("met", "missed", "failed")),
        f"saved in {path}",
    )
    if options.scale == 1 and not (options.flags or options.results or programs.IS_BUNDLE):
        record(rows)
    return 1 if "failed" in verdicts else 0


def record(new: dict[str, Row]) -> None:
    rows = (results.load(RECORDED) if RECORDED.exists() else {}) | new
    rows = {case.id: rows[case.id] for case in CASES if case.id in rows}
    results.save(RECORDED, rows)
    report.write(DOCS, rows)
