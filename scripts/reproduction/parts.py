"""The papers' experiments. Each trains what it needs, and returns its tables."""

import statistics
from argparse import Namespace
from pathlib import Path

from .figures import over_seeds, percent, table
from .work import Result, Run, Work

FIVE = ["ssd-mobilenet-v2", "ssd-inception-v2", "ssd-resnet50", "ssd-resnet101", "yolov4-tiny"]
TOMATODETS = ["centernet", "tomatodet"]
OURS = ["nano", "mobile"]
COMPARED = FIVE + TOMATODETS + OURS

# In the order: box; box with CBAM; circle; circle with CBAM.
PAPER_VARIANTS = ["centernet", "tomatodet-box", "tomatodet-plain", "tomatodet"]
NANO_VARIANTS = ["nano-box", "nano-cbam-box", "nano", "nano-cbam"]
NETWORKS = list(dict.fromkeys(COMPARED + PAPER_VARIANTS + NANO_VARIANTS))

# A change, the variants before and after it, and the gain in AP that the paper reports.
CHANGES = [
    ("CBAM, with the box head", 0, 1, "+1.36"),
    ("CBAM, with the circle head", 2, 3, ""),
    ("Circles, without CBAM", 0, 2, ""),
    ("Circles, with CBAM", 1, 3, "+1.23"),
    ("Both", 0, 3, ""),
]

RUN_TITLES = ["Network", "Start", "Size", "Minutes", "Steps"]
SCORING = "Figures are in percent, on the test split, and a match needs a box IoU of 0.5."
TIMING = "Times are the median of a whole detection down to a score of 0.01, in ONNX Runtime on the CPU."


def budget(arguments: Namespace, network: str, on_cpu: list[str]) -> list[str]:
    given: dict[str, list[str]] = dict(arguments.budgets)
    return given.get(network) or given.get("") or (on_cpu if arguments.cpu else [])


def train_all(work: Work, arguments: Namespace, part: str, networks: list[str], data: Path) -> list[Run]:
    runs = []
    for network in networks:
        config = f"{network}-cpu" if arguments.cpu and network not in OURS else network
        limit = budget(arguments, network, ["--minutes", "20.0"])
        runs.append(work.train(work.out / part / network, network, config, data, limit))
    return runs


def run_cells(run: Run) -> list[object]:
    last = run.log[-1]
    return [f"`{run.name}`", run.start, run.size, f"{float(last['seconds']) / 60:.0f}", last["step"]]


def counts_cells(counts: Result) -> list[str]:
    return [percent(counts[key]) for key in ("precision", "recall", "f1")]


def milliseconds(result: Result) -> str:
    return f"{result['ms_per_image']:.1f}"


def benchmark(work: Work, arguments: Namespace) -> str:
    """The greenhouse benchmark's Tables 4 and 5, on tiles."""
    networks = [network for network in arguments.networks if network not in TOMATODETS]
    if not networks:
        return "# The greenhouse benchmark\n\nNone of its networks was asked for.\n"
    runs = train_all(work, arguments, "benchmark", networks, work.tiles)
    folder = work.out / "benchmark"
    floats = work.score(folder / "report", work.tiles, [run.model for run in runs])
    integers = work.score(
        folder / "report-int8", work.tiles, [work.quantised(run, work.tiles) for run in runs]
    )

    thresholds, everything, kept, speeds = [], [], [], []
    for run, result, int8 in zip(runs, floats, integers, strict=True):
        name, time = f"`{run.name}`", milliseconds(result)
        confidence = f"{100 * result['threshold']:.0f}"
        thresholds.append([*run_cells(run), confidence, percent(result["val_f1"])])
        everything.append([name, 1, time, percent(result["ap50"]), *counts_cells(result["all_predictions"])])
        kept.append([name, confidence, time, percent(result["ap50_at_threshold"]), *counts_cells(result)])
        speeds.append([name, time, milliseconds(int8), percent(result["ap50"]), percent(int8["ap50"])])
    return "\n".join(
        [
            "# The greenhouse benchmark\n",
            f"On tiles of 300 pixels. {SCORING} {TIMING}\n",
            "## Table 4: the confidence with the best F1 on val\n",
            table([*RUN_TITLES, "Confidence ≥", "F1 on val"], thresholds),
            "## Table 5: all predictions, and those from that confidence\n",
            table(
                ["Network", "Confidence ≥", "ms", "mAP", "Precision", "Recall", "F1"], [*everything, *kept]
            ),
            "## Float and int8\n",
            table(["Network", "Float, ms", "int8, ms", "Float, mAP", "int8, mAP"], speeds),
            "The curves are in [the report](benchmark/report/report.html).\n",
        ]
    )


def comparison(work: Work, arguments: Namespace) -> str:
    """TomatoDet's Table 3, on whole photos."""
    runs = train_all(work, arguments, "comparison", arguments.networks, work.photos)
    folder = work.out / "comparison"
    models = [run.model for run in runs]
    results = work.score(folder / "report", work.photos, models)
    others = [
        work.score(folder / f"report-{i}", data.resolve(), models) for i, data in enumerate(arguments.also, 2)
    ]

    def ap50(result: Result) -> str:
        low, high = result["intervals"]["ap50"]
        return f"{percent(result['ap50'])} ({percent(low)} to {percent(high)})"

    titles = [*RUN_TITLES, "Precision", "Recall", "F1", "ms"]
    titles += [f"AP50 on {data.resolve().stem}" for data in [arguments.data, *arguments.also]]
    rows = [
        [*run_cells(run), *counts_cells(result), milliseconds(result), ap50(result), *map(ap50, elsewhere)]
        for run, result, *elsewhere in zip(runs, results, *others, strict=True)
    ]
    return "\n".join(
        [
            "# TomatoDet's comparison\n",
            f"On whole photos. {SCORING} Intervals are 95%, over the photos but not the seed. {TIMING}\n",
            table(titles, rows),
            "The curves are in [the report](comparison/report/report.html).\n",
        ]
    )


def late_gain(run: Run) -> float:
    """What the AP50 on val still gained in the last third of a run."""
    scores = [float(row["val_ap50"]) for row in run.log if row["val_ap50"]]
    return scores[-1] - scores[(len(scores) - 1) * 2 // 3]


def ablation(work: Work, arguments: Namespace) -> str:
    """TomatoDet's Table 2, over several seeds."""
    variants = NANO_VARIANTS if arguments.cpu else PAPER_VARIANTS
    runs = []
    # For each seed and each variant but the last: the results of that one and of the later ones.
    from_variant = []
    for seed in range(arguments.seeds):
        folder = work.out / "ablation" / f"seed-{seed}"
        own = [
            work.train(
                folder / name, name, name, work.photos, budget(arguments, name, ["--epochs", "140"]), seed
            )
            for name in variants
        ]
        runs.append(own)
        # A report pairs each model's resamples with those of its first.
        from_variant.append(
            [
                work.score(
                    folder / f"report-{own[first].name}", work.photos, [run.model for run in own[first:]]
                )
                for first in range(3)
            ]
        )

    rows = []
    for i, seeded in enumerate(zip(*runs, strict=True)):
        results = [reports[0][i] for reports in from_variant]
        rows.append(
            [
                *run_cells(seeded[0]),
                *(
                    percent(statistics.mean(result[key] for result in results))
                    for key in ("precision", "recall")
                ),
                *(
                    over_seeds([r[key] for r in results], [r["intervals"][key] for r in results])
                    for key in ("f1", "ap50")
                ),
                ", ".join(percent(result["ap50"]) for result in results),
                f"{100 * statistics.mean(map(late_gain, seeded)):+.1f}",
            ]
        )
    gains = []
    for change, before, after, papers in CHANGES:
        pairs = [(reports[before][0], reports[before][after - before]) for reports in from_variant]
        cells = [
            over_seeds(
                [b[key] - a[key] for a, b in pairs], [b["difference_from_first"][key] for _, b in pairs], "+"
            )
            for key in ("f1", "ap50")
        ]
        gains.append([change, *cells, papers])
    return "\n".join(
        [
            "# TomatoDet's ablation\n",
            f"Means of {arguments.seeds} seeds. {SCORING} Intervals are 95%, over both the seeds and"
            " the photos. The late gain is that of AP50 on val in a run's last third: near 0, the runs"
            " have levelled off.\n",
            table([*RUN_TITLES, "Precision", "Recall", "F1", "AP50", "AP50 by seed", "Late gain"], rows),
            table(["Change", "Gain in F1", "Gain in AP50", "The paper's gain in AP"], gains),
        ]
    )


PARTS = {"benchmark": benchmark, "comparison": comparison, "ablation": ablation}
