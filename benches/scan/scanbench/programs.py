"""Finds or builds the programs and real data, and packs them for a machine without cargo or a network."""

import gzip
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .process import BenchError

HOME = Path(__file__).resolve().parent.parent
REPOSITORY = HOME.parent.parent
BUILD = REPOSITORY / "target" / "scan-bench"
IS_BUNDLE = (HOME / "bin").is_dir()
PEERS = ("seqkit", "rg", "sassy")
RAGOUT = Path("/usr/share/doc/ragout/examples")
GENOMES_OF_A_SPECIES = 2


@dataclass
class RealData:
    ecoli: Path
    genomes: list[Path]
    proteins: Path


def real_data(ecoli: Path | None) -> RealData:
    """Gzipped FASTA from the bundle, or from Debian's ragout-examples and mmseqs2-examples."""
    if IS_BUNDLE:
        data = HOME / "data"
        return RealData(ecoli or data / "ecoli.gz", sorted(data.glob("genome-*")), data / "proteins.gz")
    species = sorted(RAGOUT.glob("*/references"))
    return RealData(
        ecoli or RAGOUT / "E.Coli/references/MG1655-K12.fasta.gz",
        [genome for folder in species for genome in sorted(folder.glob("*.gz"))[:GENOMES_OF_A_SPECIES]],
        Path("/usr/share/doc/mmseqs2/example-data/DB.fasta.gz"),
    )


def gunzip(source: Path, target: Path) -> None:
    with gzip.open(source) as packed, target.open("wb") as plain:
        shutil.copyfileobj(packed, plain)


def find(wuscan: Path | None, work: Path) -> dict[str, Path]:
    """The programs by name. A peer that is not installed is left out."""
    if IS_BUNDLE:
        programs = {path.name.removesuffix(".gz"): _unpack(path, work) for path in (HOME / "bin").iterdir()}
    else:
        programs = {name: Path(path) for name in PEERS if (path := shutil.which(name))}
        programs["scan-tools"] = _build_tools()
        programs["wuscan"] = wuscan or _build_wuscan()
    return programs | ({"wuscan": wuscan.resolve()} if wuscan else {})


def _unpack(source: Path, work: Path) -> Path:
    target = work / source.name.removesuffix(".gz")
    if source.suffix == ".gz":
        gunzip(source, target)
    else:
        shutil.copyfile(source, target)
    target.chmod(0o755)
    return target


def _cargo_build(manifest: Path, target: Path, *options: str) -> None:
    command = ["cargo", "build", "--release", "--manifest-path", str(manifest), "--target-dir", str(target)]
    if subprocess.run([*command, *options], check=False).returncode != 0:
        raise BenchError(f"cargo could not build {manifest}")


def _build_wuscan() -> Path:
    _cargo_build(REPOSITORY / "Cargo.toml", REPOSITORY / "target")
    return REPOSITORY / "target/release/wuscan"


def _build_tools() -> Path:
    # The compiler answers with a full path only for a library that it finds.
    found = subprocess.run(["cc", "-print-file-name=libhs.a"], capture_output=True, text=True, check=False)
    features = ["--features", "hyperscan"] if found.stdout.startswith("/") else []
    _cargo_build(HOME / "tools/Cargo.toml", BUILD, *features)
    return BUILD / "release/scan-tools"


def bundle(folder: Path, programs: dict[str, Path], data: RealData) -> int:
    """Fills `folder`, and returns its size. `bin/wuscan` stays uncompressed, so another can be copied over it."""
    shutil.copytree(
        HOME / "scanbench",
        folder / "scanbench",
        ignore=shutil.ignore_patterns("__pycache__"),
        dirs_exist_ok=True,
    )
    shutil.copyfile(HOME / "run.py", folder / "run.py")
    for name in ("bin", "data"):
        (folder / name).mkdir(exist_ok=True)
    for name, program in programs.items():
        stripped, packed = folder / "bin" / name, folder / "bin" / f"{name}.gz"
        if packed.exists() and packed.stat().st_mtime > program.stat().st_mtime:
            continue
        subprocess.run(["strip", "-o", stripped, program], check=True)
        if name != "wuscan":
            packed.write_bytes(gzip.compress(stripped.read_bytes(), 6))
            stripped.unlink()
    files = {"ecoli.gz": data.ecoli, "proteins.gz": data.proteins}
    files |= {f"genome-{number}.gz": genome for number, genome in enumerate(data.genomes)}
    for name, source in files.items():
        if source.exists():
            shutil.copyfile(source, folder / "data" / name)
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
