"""The workflow's settings, its batches of files, and the merge of their results."""

import os
import shlex
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

# For each command: the flag that names a file of patterns, and its formats with the default first.
COMMANDS = {"scan": ("-f", ["tsv", "bed", "json", "count"]), "rules": ("-r", ["fast", "json", "count"])}


@dataclass
class Settings:
    inputs: list[str]
    output: str
    command: str
    patterns: list[str]
    options: list[str]
    format: str
    files_per_job: int
    threads: int
    gpus: int
    wuscan: str

    @classmethod
    def of(cls, config: Mapping[str, Any]) -> Self:
        known = [field.name for field in fields(cls)]
        if unknown := sorted(set(config) - set(known)):
            raise ValueError(f"there is no setting `{unknown[0]}`; the settings are {', '.join(known)}")
        if not config.get("inputs") or not config.get("output"):
            raise ValueError("set `inputs` and `output`, as workflow/example.yaml does")
        command = config.get("command", "scan")
        if command not in COMMANDS:
            raise ValueError(f"`command` is scan or rules, not {command}")

        def names(key: str) -> list[str]:
            value = config.get(key) or []
            return [str(name) for name in (value if isinstance(value, list) else [value])]

        def number(key: str, default: int, least: int) -> int:
            text = str(config.get(key, default))
            if not text.isdecimal() or int(text) < least:
                raise ValueError(f"`{key}` is a whole number from {least} up, not {text}")
            return int(text)

        options = config.get("options")
        return cls(
            inputs=names("inputs"),
            output=str(config["output"]),
            command=command,
            patterns=names("patterns"),
            options=shlex.split(options) if isinstance(options, str) else names("options"),
            format=str(config.get("format", COMMANDS[command][1][0])),
            files_per_job=number("files_per_job", 50, least=1),
            threads=number("threads", 8, least=1),
            gpus=number("gpus", 1, least=0),
            wuscan=str(config.get("wuscan", "wuscan")),
        ).checked()

    def checked(self) -> Self:
        formats = COMMANDS[self.command][1]
        if self.format not in formats:
            raise ValueError(f"`format` is one of {', '.join(formats)}, not {self.format}")
        if any(option.partition("=")[0] == "--report" for option in self.options):
            raise ValueError("--report describes one run, so the jobs cannot share it")
        if Path(self.output).suffix.lower() in (".gz", ".bgz", ".zst", ".bz2", ".xz"):
            raise ValueError("`output` is written uncompressed, so give it another ending")
        for name in self.inputs + self.patterns:
            if Path(self.output).resolve().is_relative_to(Path(name).resolve()):
                raise ValueError(f"`output` would be among the inputs in {name}")
        return self

    def batches(self) -> list[list[str]]:
        files = [file for name in self.inputs for file in files_below(name)]
        if not files:
            raise ValueError("`inputs` holds no files")
        return [files[at : at + self.files_per_job] for at in range(0, len(files), self.files_per_job)]

    def command_line(self, files: list[str]) -> list[str]:
        patterns = [word for name in self.patterns for word in (COMMANDS[self.command][0], name)]
        return [self.wuscan, self.command, *patterns, *self.options, "--format", self.format, *files]

    def has_header(self) -> bool:
        return self.format in ("tsv", "count")


def files_below(name: str, above: tuple[str, ...] = ()) -> Iterator[str]:
    """The files that wuscan reads for this name, in its order and spelled as its results spell them."""
    if os.path.isdir(name):
        if (folder := os.path.realpath(name)) in above:
            raise ValueError(f"{name}: a link leads back to a directory above it")
        for entry in sorted(os.listdir(name), key=os.fsencode):
            yield from files_below(os.path.join(name, entry), (*above, folder))
    elif os.path.isfile(name):
        yield name
    elif not above or not os.path.exists(name):
        raise ValueError(f"{name}: no such file or directory")


def merge(parts: list[Path], output: Path, has_header: bool) -> None:
    """Joins the parts under one header. The output takes its name only when it is complete."""
    staged = parts[0].with_name("merged")
    with staged.open("wb") as out:
        for number, part in enumerate(parts):
            with part.open("rb") as rows:
                if has_header and number > 0:
                    rows.readline()
                shutil.copyfileobj(rows, out)
    staged.replace(output)
