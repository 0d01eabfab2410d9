"""Runs circledet's commands in a folder, and skips those that have been done."""

import argparse
import csv
import functools
import json
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
ONE_CLASS = ["--single-class", "tomato"]  # As in both papers.

RESNET50 = "timm/resnet50.a1_in1k"
# Each network's starting weights, best first: a Hugging Face repository, or a file that users fetch.
WEIGHTS = {
    "ssd-mobilenet-v2": ["timm/mobilenetv2_100.ra_in1k"],
    "ssd-resnet50": [RESNET50],
    "ssd-resnet101": ["timm/resnet101.a1_in1k", RESNET50],
    "yolov4-tiny": ["yolov4-tiny.conv.29"],
    "mobile": ["timm/mobilenetv4_conv_small.e2400_r224_in1k"],
    **{name: ["timm/dla34.in1k"] for name in ("centernet", "tomatodet-box", "tomatodet-plain", "tomatodet")},
}

# A model's entry in metrics.json.
Result = dict[str, Any]


class Failure(Exception):
    """What stops the script, in words for its user."""


@dataclass
class Run:
    """A finished training run."""

    name: str
    model: Path
    start: str
    size: int
    log: list[dict[str, str]]


def say(message: str) -> None:
    print(f"reproduce: {message}", file=sys.stderr, flush=True)


def read_json(file: Path) -> Any:
    return json.loads(file.read_text(encoding="utf-8"))


def write_json(file: Path, value: object) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = beside(file, "partial")
    partial.write_text(json.dumps(value), encoding="utf-8")
    partial.replace(file)


def beside(path: Path, kind: str) -> Path:
    return path.with_name(f"{path.name}.{kind}")


class Work:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.out: Path = arguments.out.resolve()
        self.source: Path = arguments.data.resolve()
        self.threads = ["--threads", arguments.threads] if arguments.threads else []
        os.environ["PATH"] += os.pathsep + str(ROOT / "build/bin")
        if not shutil.which("circledet-train"):
            raise Failure("circledet-train is neither on PATH nor built; run scripts/build")
        record = self.out / "set.json"
        if not record.exists():
            if self.out.exists() and any(self.out.iterdir()):
                raise Failure(f"{self.out} holds other files; choose a new folder")
            write_json(record, str(self.source))
        if read_json(record) != str(self.source):
            raise Failure(f"{self.out} was begun on {read_json(record)}; choose a new folder")

    def call(self, command: Sequence[object]) -> str:
        """Returns what the command prints. Its messages go to the user."""
        words = [str(word) for word in [*command, *self.threads]]
        say(shlex.join(words))
        with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
            try:
                printed = process.communicate()[0]
            except KeyboardInterrupt:
                process.wait()  # It was interrupted too, and saves its checkpoint.
                raise
        if process.returncode != 0:
            raise Failure(f"{words[0]} ended with status {process.returncode}; run this again to go on")
        return printed

    def make(
        self,
        output: Path,
        command: Sequence[object],
        inputs: Sequence[Path] = (),
        flags: Sequence[str] = (),
        keep: bool = False,
    ) -> Path:
        """Runs a command that writes `output`, unless the same one did from the same `inputs`."""
        record = beside(output, "done")
        recipe = [*map(str, command), *(file.stat().st_mtime_ns for file in inputs)]
        if output.exists() and record.exists() and read_json(record) == recipe:
            return output
        record.unlink(missing_ok=True)
        if output.is_dir() and not keep:
            shutil.rmtree(output)
        output.parent.mkdir(parents=True, exist_ok=True)
        self.call([*command, *flags, "--out", output])
        write_json(record, recipe)
        return output

    @functools.cached_property
    def photos(self) -> Path:
        """The set, with all three splits."""
        splits = json.loads(self.call(["circledet-data", "check", self.source, "--json"]))["splits"]
        if {"train", "val", "test"} <= splits.keys():
            return self.source
        say("the set lacks a train, val or test split, so a copy is split anew")
        return self.make(self.out / "split", ["circledet-data", "split", self.source])

    @functools.cached_property
    def tiles(self) -> Path:
        return self.make(
            self.out / "tiles", ["circledet-data", "tile", self.photos, "--size", 300, "--overlap", 0.2]
        )

    def find_weights(self, network: str) -> str | None:
        for source in WEIGHTS.get(network, []):
            published = "/" in source
            name = f"{source.split('/')[1]}.safetensors" if published else source
            file = (self.arguments.weights or ROOT / ".deps/weights").resolve() / name
            if published and not self.arguments.weights:
                subprocess.run(
                    [ROOT / "scripts/download-weights", source], stdout=subprocess.DEVNULL, check=False
                )
            if file.exists():
                return str(file)
            say(f"{network}: there is no {file}")
        return None

    def train(
        self, folder: Path, network: str, config: str, data: Path, budget: list[str], seed: int = 0
    ) -> Run:
        # A run that has a checkpoint keeps its start, whatever weights have turned up since.
        start = beside(folder, "start")
        if not (folder / "checkpoint.safetensors").exists():
            write_json(start, self.find_weights(network))
        weights = read_json(start)
        command = ["circledet-train", "--data", data, *ONE_CLASS, "--config", config, "--seed", seed, *budget]
        command += ["--backbone", weights] if weights else ["--from", "scratch"]
        command += ["--set", *self.arguments.settings] if self.arguments.settings else []
        self.make(folder, command, flags=["--resume", "--device", self.arguments.device], keep=True)

        # Reports name a model by its file.
        model = beside(folder, "onnx")
        if not model.is_symlink():
            model.symlink_to(Path(folder.name) / "model.onnx")
        with (folder / "log.csv").open(encoding="utf-8", newline="") as log:
            began = Path(weights).name.removesuffix(".safetensors") if weights else "random weights"
            return Run(
                network, model, began, read_json(folder / "config.json")["size"], list(csv.DictReader(log))
            )

    def quantised(self, run: Run, data: Path) -> Path:
        command = ["circledet-export", "--int8", "--model", run.model, "--data", data]
        return self.make(run.model.with_suffix(".int8.onnx"), command, [run.model])

    def score(self, report: Path, data: Path, models: list[Path]) -> list[Result]:
        """One runtime serves all, so that their times compare."""
        command = ["circledet-eval", "--data", data, *ONE_CLASS, "--iou", "box", "--engine", "onnxruntime"]
        self.make(report, [*command, "--model", *models], models)
        return list(read_json(report / "metrics.json")["results"])
