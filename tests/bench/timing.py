"""Times whole commands and reports figures against their goals, for every benchmark."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]

KEPT_OUTPUT = 65536
# Caches and a shared machine bend a straight line by about this much.
GROWTH_TOLERANCE = 1.3


@dataclass
class Sample:
    seconds: float
    cpu_seconds: float  # of all its processes
    peak_megabytes: float  # of its largest process
    output: str  # the end of it

    def find(self, pattern: str) -> re.Match[str]:
        match = re.search(pattern, self.output, re.MULTILINE)
        if not match:
            sys.exit(f"bench: a command did not finish its work:\n{self.output[-2000:]}")
        return match

    def __str__(self) -> str:
        memory = f", {self.peak_megabytes:.0f} MB" if self.peak_megabytes else ""
        return f"{duration(self.seconds)}, {duration(self.cpu_seconds)} of CPU{memory}"


def duration(seconds: float) -> str:
    for unit, scale in (("s", 1), ("ms", 1e3)):
        if seconds * scale >= 1:
            return f"{seconds * scale:.3g} {unit}"
    return f"{seconds * 1e6:.3g} us"


def run(command: Command, statuses: Sequence[int] = (0,), is_brief: bool = False) -> Sample:
    """Output goes to a file, so that no reader competes for a core.

    Measuring memory adds a millisecond, which a brief command is spared."""
    with tempfile.TemporaryFile() as output, tempfile.NamedTemporaryFile("r") as peak:
        # A child of this process would count Python's memory as its own.
        words = ["/usr/bin/time", "--quiet", "--format", "%M", "--output", peak.name, *command]
        words = list(command) if is_brief else words
        before = time.perf_counter()
        process = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - before
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(max(0, output.seek(0, os.SEEK_END) - KEPT_OUTPUT))
        text = output.read().decode(errors="replace")
        if process.returncode not in statuses:
            sys.exit(f"bench: {command} exited with {process.returncode}:\n{text[-2000:]}")
        return Sample(seconds, usage.ru_utime + usage.ru_stime, int(peak.read() or 0) / 1024, text)


def own_cpu_seconds(command: Command) -> float:
    """Of the process and its threads alone, which can be read until it is reaped."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        return sum(map(int, status_fields(process.pid)[12:14])) / os.sysconf("SC_CLK_TCK")


def medians(
    commands: Sequence[Command],
    rounds: int = 3,
    statuses: Sequence[int] = (0,),
    is_brief: bool = False,
) -> list[Sample]:
    """The commands take turns, so that a change in the machine's load meets them all."""
    turns = [[run(command, statuses, is_brief) for command in commands] for _ in range(rounds)]
    return [
        Sample(
            statistics.median(sample.seconds for sample in samples),
            statistics.median(sample.cpu_seconds for sample in samples),
            statistics.median(sample.peak_megabytes for sample in samples),
            samples[-1].output,
        )
        for samples in zip(*turns, strict=True)
    ]


def status_fields(pid: int) -> list[str]:
    """Those of /proc/PID/stat from the name on; none if the process has gone."""
    try:
        name, rest = Path(f"/proc/{pid}/stat").read_text().split(" (", 1)[1].rsplit(") ", 1)
    except OSError:
        return []
    return [name, *rest.split()]


def family_of(pid: int) -> list[int]:
    """The process and its descendants."""
    try:
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return []
    return [pid, *(member for child in children for member in family_of(int(child)))]


class Bench:
    """What a part of the benchmark works with. `scratch` is an empty folder of its own."""

    def __init__(self, build: Path, scratch: Path, peers: dict[str, str]) -> None:
        self.build = build
        self.runner = build / "bin/runner"
        self.scratch = scratch
        self.peers = peers  # by the names that bench.mk gives them; only those that are set
        self.misses = 0

    def executable(self, plugin: str) -> Path:
        return self.build / "lib/lockstep" / plugin / plugin

    def can_run(self, title: str, plugin: str) -> bool:
        if not self.executable(plugin).exists():
            self.note(title, f"not measured; plugins/{plugin} is not built")
        elif plugin == "kernel" and os.geteuid() != 0:
            self.note(title, "not measured; it needs root")
        else:
            return True
        return False

    def note(self, title: str, figure: object) -> None:
        print(f"{title}: {figure}", flush=True)

    def report(self, title: str, figure: object, goal: str, is_met: bool) -> None:
        self.note(title, f"{figure} (goal: {goal}{'' if is_met else '; MISSED'})")
        self.misses += not is_met

    def beside_floor(self, title: str, sample: Sample, floor: Sample, floor_name: str) -> None:
        ratio = sample.seconds / floor.seconds
        self.note(title, f"{sample}; {ratio:.1f} times {floor_name} ({duration(floor.seconds)})")

    def growth(self, title: str, usual: Sample, tenfold: Sample, is_flat: bool = False) -> None:
        """`is_flat` says that the job lets memory stay as it is."""
        ratio = tenfold.seconds / usual.seconds
        is_met = ratio <= 10 * GROWTH_TOLERANCE
        if is_flat:
            is_met &= tenfold.peak_megabytes <= 2 * usual.peak_megabytes
        figure = f"{usual}; at ten times the size {tenfold}; {ratio:.1f} times as long"
        self.report(title, figure, "linear time" + ", flat memory" * is_flat, is_met)


def time_second_core(bench: Bench, title: str, words: Command, goal: float | None = 1.8) -> None:
    cores = [str(core) for core in sorted(os.sched_getaffinity(0))[:2]]
    commands = [["taskset", "-c", ",".join(cores[:n]), bench.runner, *words] for n in (1, 2)]
    one, two = medians(commands, rounds=5, statuses=(0, 1))
    gain = one.seconds / two.seconds
    figure = f"{gain:.2f}x ({duration(one.seconds)} to {duration(two.seconds)})"
    if goal:
        bench.report(f"The second core, {title}", figure, f"{goal}x", gain >= goal)
    else:
        bench.note(f"The second core, {title}", figure)
