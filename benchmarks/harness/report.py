"""Prints rows and judges them. A figure that could not be taken is NaN."""

import math
from collections.abc import Mapping
from typing import NamedTuple


class Target(NamedTuple):
    rule: str
    bound: float
    is_ceiling: bool


class Row(NamedTuple):
    work: str
    unit: str
    ours: float
    beside: Mapping[str, float]
    target: Target | None


def at_most(bound: float, rule: str = "") -> Target:
    """`rule` says where the bound comes from, as in "Hydra / 4"."""
    return Target(rule, bound, True)


def at_least(bound: float, rule: str = "") -> Target:
    return Target(rule, bound, False)


def show(figure: float) -> str:
    if math.isnan(figure):
        return "-"
    return f"{figure:,.0f}" if abs(figure) >= 100 else f"{figure:.3g}"


def judge(ours: float, target: Target | None) -> str:
    if math.isnan(ours):
        return "FAILED"
    if target is None or math.isnan(target.bound):
        return ""
    return "met" if (ours <= target.bound if target.is_ceiling else ours >= target.bound) else "MISSED"


class Report:
    def __init__(self) -> None:
        self.all_met = True
        self.rows: list[Row] = []

    def heading(self, suite: str) -> None:
        print(f"\n{suite:<44} {'Yasmin':>14}  {'':<6}  {'target':<48}  beside", flush=True)

    def row(self, work: str, unit: str, ours: float, beside: Mapping[str, float],
            target: Target | None) -> None:
        self.rows.append(Row(work, unit, ours, beside, target))
        verdict = judge(ours, target)
        self.all_met &= verdict in ("met", "")
        goal = ""
        if target:
            goal = f"{'<=' if target.is_ceiling else '>='} {show(target.bound)}"
            goal += f" ({target.rule})" if target.rule else ""
        others = ", ".join(f"{name} {show(figure)}" for name, figure in beside.items())
        print(f"  {work:<42} {show(ours):>8} {unit:<5}  {verdict:<6}  {goal:<48}  {others}", flush=True)
