"""`run`, its reports, `merge` and the library, from one small case to a million."""

import random
from pathlib import Path

from timing import Bench, Command, duration, medians, own_cpu_seconds, run, time_second_core

USUAL = 100_000
FILES_A_FOLDER = 1000
OPERATIONS = ["add", "xor", "or", "mul", "sub32", "and32"]
# About 50 us on uBPF's interpreter: the runtime's work outweighs the runner's.
LOOP = "mov %r1, 5000\nagain:\nsub %r1, 1\njne %r1, 0, again\n"


def small_case(chance: random.Random, prelude: str = "") -> str:
    """Its result is the size of its memory, so that a callback needs no interpreter to pass it."""
    value = chance.getrandbits(31)
    lines = [f"# Case {value}", "-- asm", f"{prelude}mov %r3, {value}"]
    for _ in range(chance.randrange(1, 8)):
        name, operand = chance.choice(OPERATIONS), chance.getrandbits(31)
        lines.append(f"{name} %r3, {operand:#x}")
    memory = chance.randbytes(chance.randrange(1, 17))
    lines += ["mov %r0, %r2", "exit", "-- mem", memory.hex(" "), "-- result", hex(len(memory))]
    return "\n".join(lines) + "\n"


def write_cases(folder: Path, count: int, prelude: str = "") -> Path:
    chance = random.Random(count)
    for number in range(count):
        inner = folder / f"{number // FILES_A_FOLDER:03}"
        if number % FILES_A_FOLDER == 0:
            inner.mkdir(parents=True)
        (inner / f"case-{number}.data").write_text(small_case(chance, prelude))
    return folder


def link_tenfold(original: Path) -> Path:
    for number in range(1, 10):
        original.with_name(str(number)).symlink_to(original)
    return original.parent


def time_start(bench: Bench, one_case: Path) -> None:
    sample, floor = medians([[bench.runner, one_case], ["/bin/true"]], rounds=51, is_brief=True)
    bench.beside_floor("One case on the model", sample, floor, "starting any program")


def time_cost_of_case(bench: Bench, cases: Path) -> None:
    cost = min(own_cpu_seconds([bench.runner, cases]) for _ in range(3)) / USUAL
    bench.report("The runner's CPU for a small file", duration(cost), "5 us", cost <= 5e-6)
    reading = ["grep", "--recursive", "--files-with-matches", "nowhere", str(cases)]
    sample, floor = medians([[bench.runner, cases], reading], statuses=(0, 1))
    bench.beside_floor(f"{USUAL:,} files", sample, floor, "reading them with grep")


def time_reports(bench: Bench, usual: Path, tenfold: Path) -> None:
    def grow(title: str, *flags: str | Path) -> None:
        samples = [run([bench.runner, cases, *flags]) for cases in (usual, tenfold)]
        bench.growth(title, samples[0], samples[1], is_flat=True)

    grow(f"{USUAL:,} files")
    for kind in ("json", "junit", "markdown", "html"):
        grow(f"With --{kind}", f"--{kind}", bench.scratch / kind)
    merges = []
    for cases in (usual, tenfold):
        parts = [bench.scratch / f"{number}.json" for number in (1, 2, 3, 4)]
        for part in parts:
            run([bench.runner, cases, "--shard", f"{part.stem}/4", "--json", part])
        merges.append(run([bench.runner, "merge", *parts]))
    bench.growth("Merging 4 shards of those", merges[0], merges[1], is_flat=True)


def time_library(bench: Bench, usual: Path, tenfold: Path) -> None:
    model = bench.executable("model").parent
    for title, plugin in (("the model", model), ("a callback that does nothing", "callback")):
        command: Command = [bench.build / "tests/library_run", plugin]
        bench.growth(f"The library, on {title}", run([*command, usual]), run([*command, tenfold]))


def measure(bench: Bench) -> None:
    usual = write_cases(bench.scratch / "tenfold/usual", USUAL)
    tenfold = link_tenfold(usual)
    time_start(bench, usual / "000/case-0.data")
    time_cost_of_case(bench, usual)
    time_reports(bench, usual, tenfold)
    time_library(bench, usual, tenfold)
    time_second_core(bench, "small files on the model", [usual])
    if bench.can_run("The second core on uBPF", "ubpf"):
        loops = write_cases(bench.scratch / "loops", USUAL // 10, LOOP)
        time_second_core(bench, "small files on uBPF", [usual, "--plugin_path", "ubpf"])
        time_second_core(bench, "loops on uBPF", [loops, "--plugin_path", "ubpf"])
