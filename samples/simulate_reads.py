"""Writes reads_1.fq.gz and reads_2.fq.gz: seeded read pairs from lambda.fa, some running into the adapter."""

import gzip
import random
from pathlib import Path

PAIRS = 500
READ_LENGTH = 100
SHORT_FRAGMENT_EVERY = 10
ERROR_RATE = 0.002
# TruSeq, as read 1 and read 2 meet it.
ADAPTERS = ("AGATCGGAAGAGCACACGTCTGAACTCCAGTCAC", "AGATCGGAAGAGCGTCGTGTAGGGAAAGAGTGTA")


def reverse_complement(letters: str) -> str:
    return letters.translate(str.maketrans("ACGT", "TGCA"))[::-1]


def sequence(template: str, rng: random.Random) -> tuple[str, str]:
    """The letters and qualities of one read. Past the template's end, two-colour machines call G."""
    letters, qualities = [], []
    for letter in template.ljust(READ_LENGTH, "G")[:READ_LENGTH]:
        wrong = rng.random() < ERROR_RATE
        letters.append(rng.choice("ACGT".replace(letter, "")) if wrong else letter)
        qualities.append("," if wrong else ":" if rng.random() < 0.05 else "F")
    return "".join(letters), "".join(qualities)


def main() -> None:
    folder = Path(__file__).parent
    genome = "".join((folder / "lambda.fa").read_text().splitlines()[1:])
    rng = random.Random(1)
    files: tuple[list[str], list[str]] = ([], [])
    for pair in range(1, PAIRS + 1):
        length = rng.randint(40, 65) if pair % SHORT_FRAGMENT_EVERY == 0 else rng.randint(200, 400)
        start = rng.randrange(len(genome) - length)
        fragment = genome[start : start + length]
        ends = [fragment, reverse_complement(fragment)]
        rng.shuffle(ends)
        for mate in (0, 1):
            letters, qualities = sequence(ends[mate] + ADAPTERS[mate], rng)
            header = f"@pair{pair}/{mate + 1} fragment={start + 1}-{start + length}"
            files[mate].append(f"{header}\n{letters}\n+\n{qualities}\n")
    for mate, records in enumerate(files, 1):
        (folder / f"reads_{mate}.fq.gz").write_bytes(gzip.compress("".join(records).encode(), mtime=0))


if __name__ == "__main__":
    main()
