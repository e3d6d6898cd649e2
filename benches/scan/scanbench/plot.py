"""An SVG of every row against its target."""

import math
from html import escape

from .results import Row, times

WIDTH, LABELS, MARGIN, TOP, STEP = 980, 530, 60, 62, 18
LOWEST, HIGHEST = 0.1, 100.0
MET, MISSED = "#1f77b4", "#d95f02"


def x_of(score: float) -> float:
    share = math.log(min(max(score, LOWEST), HIGHEST) / LOWEST) / math.log(HIGHEST / LOWEST)
    return round(LABELS + share * (WIDTH - LABELS - MARGIN), 1)


def text(x: float, y: float, words: str, anchor: str, style: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}"{style}>{escape(words)}</text>'


def against_targets(rows: list[Row]) -> str:
    scored = [(row, row.score) for row in rows if row.score is not None and not row.error]
    height, middle = TOP + STEP * len(scored) + 12, x_of(1)
    shapes = [
        (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" '
            'font-size="12" fill="#222">'
        ),
        f'<rect width="{WIDTH}" height="{height}" fill="white"/>',
        text(
            WIDTH / 2,
            24,
            "Measured speed as a multiple of the target (log scale)",
            "middle",
            ' font-size="15"',
        ),
    ]
    for tick in (0.1, 1, 10, 100):
        colour = "#222" if tick == 1 else "#ddd"
        shapes.append(f'<path d="M{x_of(tick)} {TOP - 6}V{height - 8}" stroke="{colour}"/>')
        shapes.append(text(x_of(tick), TOP - 12, "target" if tick == 1 else times(tick), "middle"))
    for number, (row, score) in enumerate(scored):
        y, end = TOP + STEP * number, x_of(score)
        group = row.id.split("/")[0]
        shapes.append(text(10, y + 11, group, "start", ' fill="#777"'))
        shapes.append(text(LABELS - 10, y + 11, row.workload.replace("`", ""), "end"))
        shapes.append(
            f'<rect x="{min(end, middle)}" y="{y + 1}" width="{abs(end - middle):.1f}" height="12" '
            f'fill="{MET if score >= 1 else MISSED}"/>'
        )
        shapes.append(text(max(end, middle) + 5, y + 11, times(score), "start"))
    return "\n".join([*shapes, "</svg>\n"])
