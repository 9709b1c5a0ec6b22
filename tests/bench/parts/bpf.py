"""The eBPF and sBPF suites and fuzzers."""

from pathlib import Path

from timing import Bench, Command, medians, run, time_second_core

FUZZ_SECONDS = 5
COMPARED_PROGRAMS = 200_000


def time_suite(bench: Bench, title: str, isa: str, plugin: str | Path, goal: int) -> None:
    if bench.can_run(title, Path(plugin).name):
        command: Command = [bench.runner, f"tests/{isa}", "--plugin_path", plugin]
        (sample,) = medians([command], statuses=(0, 1))
        sample.find(r"^Passed \d+ out of")
        bench.report(title, sample, f"{goal} s", sample.seconds < goal)


def time_fuzzing(bench: Bench, title: str, isa: str, plugin: str, goal: int) -> None:
    if not bench.can_run(title, plugin):
        return
    flags = ["--seconds", str(FUZZ_SECONDS), "--seed", "1", "--output", str(bench.scratch / plugin)]
    sample = run([bench.runner, "fuzz", "--isa", isa, "--plugin_path", plugin, *flags], (0, 1))
    programs = int(sample.find(r"^(\d+) programs, .*\.$")[1])
    rate, cost = programs / sample.seconds, sample.cpu_seconds / programs * 1e6
    bench.report(
        title, f"{rate:,.0f} programs/s ({cost:.0f} us of CPU each)", f"{goal:,}", rate >= goal
    )


def measure(bench: Bench) -> None:
    time_suite(bench, "The eBPF suite on uBPF by stream", "ebpf", "ubpf", goal=1)
    time_suite(bench, "The same as a classic plugin", "ebpf", bench.executable("ubpf"), goal=15)
    time_suite(bench, "The sBPF suite on Agave's interpreter", "sbpf", "sbpf", goal=3)
    time_fuzzing(bench, "Fuzzing uBPF's interpreter", "ebpf", "ubpf", goal=50_000)
    time_fuzzing(bench, "Fuzzing Linux", "ebpf", "kernel", goal=10_000)
    time_fuzzing(bench, "Fuzzing Agave's interpreter", "sbpf", "sbpf", goal=50_000)
    for isa, plugin in ("ebpf", "ubpf"), ("sbpf", "sbpf"):
        if bench.can_run(title := f"fuzzing {plugin}", plugin):
            flags = ["--programs", str(COMPARED_PROGRAMS), "--seed", "1", "--output"]
            words = ["fuzz", "--isa", isa, "--plugin_path", plugin, *flags]
            time_second_core(bench, title, [*words, bench.scratch / f"cores-{plugin}"])
