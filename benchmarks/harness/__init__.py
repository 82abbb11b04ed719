"""What a suite is written with."""

from .bench import Bench, Contender, Figures
from .report import Target, at_least, at_most
from .runner import Failed, Run

__all__ = ["Bench", "Contender", "Failed", "Figures", "Run", "Target", "at_least", "at_most"]
