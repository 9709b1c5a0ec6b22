"""Whether a long campaign slows down or grows. CAMPAIGN_SECONDS says how long."""

import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from timing import GROWTH_TOLERANCE, Bench, family_of, status_fields

TENTHS = 10


@dataclass
class Reading:
    programs: int
    cpu_seconds: float
    megabytes: float


def read(pid: int, folder: Path) -> Reading:
    """Of all the campaign's processes. Those that have ended count through their parents."""
    family = [fields for member in family_of(pid) if (fields := status_fields(member))]
    ticks = sum(int(ticks) for fields in family for ticks in fields[12:16])
    pages = sum(int(fields[22]) for fields in family)
    checkpoint = folder / "campaign.json"
    return Reading(
        json.loads(checkpoint.read_text())["programs"] if checkpoint.exists() else 0,
        ticks / os.sysconf("SC_CLK_TCK"),
        pages * os.sysconf("SC_PAGE_SIZE") / 2**20,
    )


def cost(before: Reading, after: Reading) -> float:
    return (after.cpu_seconds - before.cpu_seconds) / (after.programs - before.programs) * 1e6


def measure(bench: Bench) -> None:
    """The JIT crashes and diverges on some programs, and the interpreter runs the most."""
    if not bench.can_run("A long campaign", "ubpf"):
        return
    seconds = int(bench.peers.get("CAMPAIGN_SECONDS", 60))
    campaigns = {}
    for mode in ("interpret", "jit"):
        command = [str(bench.runner), "fuzz", "--plugin_path", "ubpf", "--seed", "1", "--jobs", "1"]
        command += ["--plugin_options", f"--{mode}", "--output", str(bench.scratch / mode)]
        command += ["--seconds", str(2 * seconds), "--timeout", "10"]
        campaigns[mode] = subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
    readings: dict[str, list[Reading]] = {mode: [] for mode in campaigns}
    try:
        for _ in range(TENTHS):
            time.sleep(seconds / TENTHS)
            for mode, campaign in campaigns.items():
                readings[mode].append(read(campaign.pid, bench.scratch / mode))
    finally:
        for campaign in campaigns.values():
            campaign.terminate()
            campaign.wait()
    for mode, (first, second, *_, ninth, last) in readings.items():
        early, late = cost(first, second), cost(ninth, last)
        bench.report(
            f"{seconds} s of fuzzing uBPF with --{mode}, {last.programs:,} programs",
            f"{early:.1f} us of CPU each and {second.megabytes:.0f} MB in the second tenth, "
            f"{late:.1f} us and {last.megabytes:.0f} MB in the last",
            "no growth",
            max(late / early, last.megabytes / second.megabytes) <= GROWTH_TOLERANCE,
        )
