"""Figures and tables as Markdown."""

import math
import statistics

# Student's t for a two-sided 95% interval, by degrees of freedom from 1.
STUDENT = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228]


def percent(fraction):
    return "" if fraction is None else f"{100 * fraction:.1f}"


def table(titles, rows):
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in [titles, ["---"] * len(titles), *rows])


def over_seeds(values, photo_intervals, sign=""):
    """The mean of a figure over seeds, with a 95% interval that covers both the seed and the choice of photos.

    Every seed is scored on the same photos, so their part does not shrink with more seeds.
    """
    mean = statistics.mean(values)
    by_seed = STUDENT[len(values) - 2] * statistics.stdev(values) / math.sqrt(len(values))
    by_photos = statistics.mean((high - low) / 2 for low, high in photo_intervals)
    reach = math.hypot(by_seed, by_photos)
    text = "{:{s}.1f} ({:{s}.1f} to {:{s}.1f})".format(*(100 * x for x in (mean, mean - reach, mean + reach)), s=sign)
    return text + (": inconclusive" if sign and abs(mean) <= reach else "")
