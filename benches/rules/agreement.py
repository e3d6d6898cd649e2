"""Runs one rule set over many captures with wuscan and with Suricata, and lists the sids that differ."""

import argparse
import json
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from speed import SURICATA_SETTINGS, plain_rules, sids

START_UP_SECONDS, CAPTURE_SECONDS = 300, 30


class Suricata:
    """It takes captures over its control socket, and so loads the rules once but forgets the flows each time."""

    def __init__(self, rules: Path, home: str, scratch: Path) -> None:
        address = scratch / "control"
        address.unlink(missing_ok=True)
        command = ["suricata", "-k", "none", f"--unix-socket={address}", "--runmode", "single"]
        settings = [setting for setting in SURICATA_SETTINGS if not setting.startswith("unix-command")]
        settings.append(f"vars.address-groups.HOME_NET={home}")
        settings += ["vars.address-groups.EXTERNAL_NET=any"] if home == "any" else []
        command += ["-S", str(rules), "-l", str(scratch), *(f"--set={setting}" for setting in settings)]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        deadline = time.monotonic() + START_UP_SECONDS
        while not address.exists() and self.process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.2)
        self.control = socket.socket(socket.AF_UNIX)
        self.control.settimeout(CAPTURE_SECONDS)
        self.control.connect(str(address))
        self.replies = self.control.makefile()
        self.ask({"version": "0.2"})

    def ask(self, request: dict[str, Any]) -> Any:
        self.control.sendall(json.dumps(request).encode() + b"\n")
        return json.loads(self.replies.readline()).get("message")

    def run(self, capture: Path, logs: Path) -> set[str]:
        self.ask({"command": "pcap-file", "arguments": {"filename": str(capture), "output-dir": str(logs)}})
        deadline = time.monotonic() + CAPTURE_SECONDS
        while self.ask({"command": "pcap-file-number"}) or self.ask({"command": "pcap-current"}) != "None":
            if time.monotonic() > deadline:
                raise TimeoutError
            time.sleep(0.05)
        return set(sids(logs / "fast.log"))


def wuscan(binary: Path, rules: Path, home: str, captures: list[Path]) -> dict[Path, set[str]]:
    command = [str(binary), "rules", "--no-midstream", "--format", "count", "--var", f"HOME_NET={home}"]
    command += ["-r", str(rules), *map(str, captures)]
    rows = subprocess.run(command, capture_output=True, text=True, check=False).stdout.splitlines()
    fired: dict[Path, set[str]] = {capture: set() for capture in captures}
    for row in rows[1:]:
        name, sid = row.split("\t")[:2]
        fired[Path(name)].add(sid)
    return fired


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("rules", type=Path, help="plain or .xz")
    parser.add_argument("captures", type=Path, nargs="+")
    parser.add_argument("--home-net", default="[192.168.0.0/16,10.0.0.0/8,172.16.0.0/12]")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        rules, captures = plain_rules(args.rules, scratch), [path.resolve() for path in args.captures]
        ours, suricata = (
            wuscan(args.binary.resolve(), rules, args.home_net, captures),
            Suricata(rules, args.home_net, scratch),
        )
        equal, shared = 0, 0
        try:
            for capture in captures:
                try:
                    theirs = suricata.run(capture, Path(tempfile.mkdtemp(dir=scratch)))
                except (OSError, ValueError):
                    print(f"{capture}: Suricata did not finish", flush=True)
                    suricata.process.kill()
                    suricata = Suricata(rules, args.home_net, scratch)
                    continue
                equal, shared = equal + (ours[capture] == theirs), shared + len(ours[capture] & theirs)
                for name, extra in (("wuscan", ours[capture] - theirs), ("Suricata", theirs - ours[capture])):
                    if extra:
                        print(f"{capture}: only {name}: {' '.join(sorted(extra))}", flush=True)
        finally:
            suricata.process.kill()
    print(f"{equal} of {len(captures)} captures agree; both fire {shared} pairs of capture and sid")


if __name__ == "__main__":
    main()
