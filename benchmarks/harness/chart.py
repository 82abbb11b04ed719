"""Draws how many times as fast as the best peer each row with a target is."""

import math
from collections.abc import Iterable
from typing import NamedTuple
from xml.sax.saxutils import escape

from .report import Row, show

PEERS = ("Hydra", "mpirun", "pdsh", "srun", "oshrun", "Open MPI")
TIMES, RATES = ("s", "ms", "us"), ("MB/s",)

WIDTH, LINE, TOP = 860, 20, 56
EVEN_AT, PER_TENFOLD = 380, 150  # where 1 x lies, and the scale


class Bar(NamedTuple):
    work: str
    peer: str
    times: float


def bars_of(rows: Iterable[Row]) -> list[Bar]:
    bars = []
    for row in rows:
        if not row.target or row.unit not in TIMES + RATES or math.isnan(row.ours):
            continue
        leads = [(figure / row.ours if row.unit in TIMES else row.ours / figure, peer)
                 for peer, figure in row.beside.items() if peer in PEERS and not math.isnan(figure)]
        if leads:
            times, peer = min(leads)
            bars.append(Bar(row.work, peer, times))
    return bars


def x_of(times: float) -> float:
    return round(EVEN_AT + PER_TENFOLD * math.log10(max(times, 0.5)), 1)


def draw(rows: Iterable[Row]) -> str:
    bars = bars_of(rows)
    bottom = TOP + LINE * len(bars)
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + 12}"'
             ' font-family="sans-serif" font-size="12" fill="#222">',
             '<rect width="100%" height="100%" fill="white"/>',
             f'<text x="{EVEN_AT}" y="22" font-size="15">Times as fast as the best peer</text>']
    for times in (1, 2, 10, 100):
        parts.append(f'<path d="M{x_of(times)} {TOP - 6}V{bottom}" stroke="#ccc"/>'
                     f'<text x="{x_of(times)}" y="{TOP - 10}" text-anchor="middle">{times}</text>')
    for number, bar in enumerate(bars):
        y = TOP + LINE * number
        left, right = sorted((x_of(1), x_of(bar.times)))
        colour = "#2a6fb0" if bar.times >= 1 else "#c8552d"
        parts.append(f'<text x="{x_of(0.5) - 6}" y="{y + 13}" text-anchor="end">{escape(bar.work)}</text>'
                     f'<path d="M{left} {y + 9}H{right}" stroke="{colour}" stroke-width="13"/>'
                     f'<text x="{right + 6}" y="{y + 13}">{show(bar.times)} × {escape(bar.peer)}</text>')
    return "\n".join([*parts, "</svg>\n"])
