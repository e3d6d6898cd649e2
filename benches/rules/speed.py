"""Times `wuscan rules` beside Suricata on generated traffic, and checks that their alerts agree."""

import argparse
import collections
import hashlib
import json
import lzma
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import traffic

# No depth limit, as in wuscan; Hyperscan; and nothing logged but alerts.
SURICATA_SETTINGS = (
    "mpm-algo=hs",
    "spm-algo=hs",
    "stream.reassembly.depth=0",
    "stream.memcap=1gb",
    "stream.reassembly.memcap=1gb",
    "app-layer.protocols.http.libhtp.default-config.request-body-limit=0",
    "app-layer.protocols.http.libhtp.default-config.response-body-limit=0",
    "app-layer.protocols.tls.ja3-fingerprints=yes",
    "outputs.1.eve-log.enabled=no",
    "stats.enabled=no",
    "unix-command.enabled=no",
    "vars.port-groups.SIP_PORTS=5060",
)


@dataclass
class Result:
    program: str
    start_up_s: float
    scan_s: float
    cpu_s: float
    peak_mib: float
    digest: str = ""
    stats: str = ""
    alerts: dict[str, int] = field(default_factory=dict)


def measure(command: list[str], marks: tuple[str, ...] = ()) -> tuple[list[float], str, float, float]:
    """The time of the first line with each mark, then of the exit; the messages; CPU seconds; peak MiB."""
    times: list[float] = []
    started, messages = time.perf_counter(), []
    child = subprocess.Popen(
        ["timeout", "-k", "5", "900", *command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    assert child.stdout
    for line in child.stdout:
        messages.append(line.decode(errors="replace"))
        if len(times) < len(marks) and marks[len(times)] in messages[-1]:
            times.append(time.perf_counter() - started)
    _, status, usage = os.wait4(child.pid, 0)
    if status or len(times) < len(marks):
        sys.exit(f"{command[0]} failed:\n{''.join(messages[-10:])}")
    return (
        [*times, time.perf_counter() - started],
        "".join(messages),
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss / 1024,
    )


def plain_rules(source: Path, scratch: Path) -> Path:
    """Suricata reads no compressed rules."""
    rules, content = scratch / "all.rules", source.read_bytes()
    rules.write_bytes(lzma.decompress(content) if source.suffix == ".xz" else content)
    return rules


def sids(log: Path) -> dict[str, int]:
    return dict(collections.Counter(re.findall(r"\[\*\*\] \[\d+:(\d+):", log.read_text(errors="replace"))))


def wuscan(binary: Path, engine: str, rules: Path, capture: Path, scratch: Path) -> Result:
    log = scratch / "wuscan.log"
    command = [
        str(binary),
        "rules",
        "--stats",
        "--engine",
        engine,
        "-r",
        str(rules),
        "-o",
        str(log),
        str(capture),
    ]
    (total,), stats, cpu, peak = measure(command)
    start_up = float(re.findall(r"start-up: (\S+) s", stats)[0])
    digest = hashlib.sha256(log.read_bytes()).hexdigest()[:16]
    return Result(f"wuscan {engine}", start_up, total - start_up, cpu, peak, digest, stats, sids(log))


def suricata(mode: str, rules: Path, capture: Path, scratch: Path) -> Result:
    (scratch / "fast.log").unlink(missing_ok=True)
    command = [
        "suricata",
        "-v",
        "-k",
        "none",
        "--runmode",
        mode,
        "-S",
        str(rules),
        "-r",
        str(capture),
        "-l",
        str(scratch),
    ]
    command += [word for setting in SURICATA_SETTINGS for word in ("--set", setting)]
    # Its shutdown, in which it frees its rules, is left out of the scan.
    (ready, done, _), _, cpu, peak = measure(command, ("Engine started", "time elapsed"))
    return Result(f"suricata {mode}", ready, done - ready, cpu, peak, alerts=sids(scratch / "fast.log"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("rules", type=Path, help="ET Open, plain or .xz")
    parser.add_argument("--mixes", nargs="+", default=list(traffic.MIXES), choices=traffic.MIXES)
    parser.add_argument("--megabytes", type=int, default=320)
    parser.add_argument("--engines", nargs="+", default=["cpu"])
    parser.add_argument(
        "--suricata", nargs="*", default=["autofp", "single"], metavar="MODE", help="none to leave it out"
    )
    parser.add_argument("--repeats", type=int, default=3, help="the median scan counts")
    parser.add_argument(
        "--data", type=Path, default=Path("target/bench-rules"), help="where captures are kept"
    )
    parser.add_argument("--json", type=Path, help="also write every measurement here")
    args = parser.parse_args()

    args.data.mkdir(parents=True, exist_ok=True)
    rows, agreed = [], True
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        rules = plain_rules(args.rules, scratch)
        for mix in args.mixes:
            capture = args.data / f"{mix}-{args.megabytes}.pcap"
            if not capture.exists():
                traffic.generate(capture, mix, args.megabytes)
            # The programs take turns, so that a machine whose speed drifts treats them alike.
            programs = [partial(wuscan, args.binary.resolve(), engine) for engine in args.engines]
            programs += [partial(suricata, mode) for mode in args.suricata]
            rounds = [[program(rules, capture, scratch) for program in programs] for _ in range(args.repeats)]
            agreed &= len({run.digest for runs in rounds for run in runs if run.digest}) == 1
            by_program = [sorted(runs, key=lambda run: run.scan_s) for runs in zip(*rounds, strict=True)]
            size, results = capture.stat().st_size, [runs[len(runs) // 2] for runs in by_program]
            for result in results:
                ours, speed = results[0].alerts, size / result.scan_s / 1e6
                differing = {
                    sid: (ours.get(sid, 0), result.alerts.get(sid, 0))
                    for sid in sorted({*ours, *result.alerts})
                }
                differing = {sid: pair for sid, pair in differing.items() if pair[0] != pair[1]}
                agreed &= all(all(pair) for pair in differing.values())
                print(
                    f"{mix:5}{result.program:17} start {result.start_up_s:5.2f} s {speed:7.0f} MB/s {speed / 125:6.1f} Gbit/s "
                    f"cpu {result.cpu_s:5.1f} s {result.peak_mib:5.0f} MiB {sum(result.alerts.values()):6} alerts",
                    f"counts differ: {differing}" if differing else "",
                    flush=True,
                )
                rows.append({"mix": mix, "bytes": size, **vars(result)})
            if args.json:
                args.json.write_text(json.dumps(rows, indent=1) + "\n")
    if not agreed:
        sys.exit("the alerts do not agree")


if __name__ == "__main__":
    main()
