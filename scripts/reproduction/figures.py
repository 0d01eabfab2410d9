"""Figures and tables as Markdown."""

import math
import statistics
from collections.abc import Sequence

# Student's t for a two-sided 95% interval, by degrees of freedom from 1.
STUDENT = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228]


def percent(fraction: float | None) -> str:
    return "" if fraction is None else f"{100 * fraction:.1f}"


def table(titles: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in [titles, ["---"] * len(titles), *rows])


def over_seeds(
    values: Sequence[float], photo_intervals: Sequence[tuple[float, float]], sign: str = ""
) -> str:
    """The mean of a figure over seeds, with a 95% interval for both the seed and the choice of photos.

    Every seed is scored on the same photos, so their part does not shrink with more seeds.
    """
    mean = statistics.mean(values)
    by_seed = STUDENT[len(values) - 2] * statistics.stdev(values) / math.sqrt(len(values))
    by_photos = statistics.mean((high - low) / 2 for low, high in photo_intervals)
    reach = math.hypot(by_seed, by_photos)
    middle, low, high = (f"{100 * value:{sign}.1f}" for value in (mean, mean - reach, mean + reach))
    return f"{middle} ({low} to {high})" + (": inconclusive" if sign and abs(mean) <= reach else "")
