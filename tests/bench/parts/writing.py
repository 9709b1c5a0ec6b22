"""`record`, `export`, `reduce` and `plugins`; and campaigns that mutate, diverge and resume."""

import json
import os
import shutil
from pathlib import Path

from timing import Bench, Command, Sample, medians, run

USUAL = 2000
FILES_A_FOLDER = 1000


def write_unrecorded(folder: Path, count: int) -> Path:
    for number in range(count):
        inner = folder / str(number // FILES_A_FOLDER)
        inner.mkdir(parents=True, exist_ok=True)
        (inner / f"{number}.data").write_text(f"-- asm\nmov r0, {number}\nmul r0, 3\nexit\n")
    # Replacing a file that has not reached the disk costs less.
    os.sync()
    return folder


def time_record(bench: Bench) -> None:
    def record(count: int) -> Sample:
        sample = run([bench.runner, "record", write_unrecorded(bench.scratch / f"r{count}", count)])
        sample.find(rf"^Recorded {count} files")
        return sample

    usual = record(USUAL)
    twin = write_unrecorded(bench.scratch / "twin", USUAL)
    editing: Command = ["find", twin, "-type", "f", "-exec", "sed", "-i", "$a-- result", "{}", "+"]
    title = f"Recording {USUAL:,} files"
    bench.beside_floor(title, usual, run(editing), "sed -i, which does not wait for the disk")
    bench.growth(title, usual, record(10 * USUAL))
    recorded = bench.scratch / f"r{USUAL}"
    again, floor = medians([[bench.runner, "record", recorded], [bench.runner, recorded]])
    bench.beside_floor("Recording them again", again, floor, "running them")


def time_export(bench: Bench) -> None:
    def export(count: int) -> Command:
        sweep = bench.scratch / f"e{count}.sweep"
        axes = f"each form add-reg\neach left 1..{count // 100}\neach right 1..100\n"
        sweep.write_text(f"version 1\ndialect ebpf\nsweep operation\n{axes}")
        return [bench.runner, "export", sweep, "--output", sweep.with_suffix("")]

    usual = run(export(USUAL))
    usual.find(rf"^Exported {USUAL} cases")
    title = f"Exporting {USUAL:,} cases"
    copying = run(["cp", "-r", bench.scratch / f"e{USUAL}", bench.scratch / "copy"])
    bench.beside_floor(title, usual, copying, "copying the files")
    bench.growth(title, usual, run(export(10 * USUAL)))
    bench.note("Exporting them again", run(export(USUAL)))


def faulty(bench: Bench, mnemonics: str) -> Command:
    folder = bench.scratch / "faulty"
    folder.mkdir(exist_ok=True)
    manifest = {"protocol": "stream", "executable": str(bench.build / "tests/faulty_model")}
    (folder / "plugin.json").write_text(json.dumps(manifest))
    return ["--plugin_path", folder, "--plugin_options", f"--in {mnemonics}"]


def time_reduce(bench: Bench) -> None:
    def reduce(length: int) -> Sample:
        path = bench.scratch / f"{length}.data"
        filler = "".join(f"add r0, {n}\nxor r0, {3 * n}\n" for n in range(length // 4))
        path.write_text(f"-- asm\nmov r0, 1\n{filler}neg r0\n{filler}exit\n")
        (sample,) = medians([[bench.runner, "reduce", path, *faulty(bench, "neg")]])
        sample.find(r"^# Reduced from")
        return sample

    bench.note("Reducing 100 instructions", reduce(100))
    bench.growth("Reducing 9,000 instructions", reduce(9000), reduce(90_000))


def time_plugins(bench: Bench) -> None:
    (sample,) = medians([[bench.runner, "plugins"]])
    lines = sample.output.splitlines()
    bench.note(f"Listing the plugins, {sum('; serves' in line for line in lines)} ready", sample)


def campaign(bench: Bench, programs: int, *flags: str | Path) -> Command:
    output = ["--output", str(bench.scratch / "findings")]
    return [bench.runner, "fuzz", *flags, "--seed", "1", "--programs", str(programs), *output]


def run_afresh(bench: Bench, programs: int, *flags: str | Path) -> Sample:
    shutil.rmtree(bench.scratch / "findings", ignore_errors=True)
    sample = run(campaign(bench, programs, *flags), statuses=(0, 1))
    sample.find(rf"^{programs} programs, .*\.$")
    return sample


def time_campaigns(bench: Bench) -> None:
    mutating = "--isa", "VmInterp", "--corpus", "tests/solana", "--plugin_path", "model"
    usual, tenfold = (run_afresh(bench, count, *mutating) for count in (2000, 20_000))
    bench.growth("2,000 mutants of a corpus", usual, tenfold, is_flat=True)

    diverging = faulty(bench, "add,mul,xor32,jlt,stxw")
    usual, tenfold = (run_afresh(bench, count, *diverging) for count in (10_000, 100_000))
    share = int(tenfold.find(r"(\d+) divergences, \d+ findings\.$")[1]) / 100_000
    bench.growth(f"10,000 programs, of which {share:.0%} diverge", usual, tenfold, is_flat=True)
    resumed = run(campaign(bench, 100_001, *diverging), statuses=(1,))
    resumed.find("resuming at program 100000")
    bench.note("Resuming that campaign for one program", resumed)


def measure(bench: Bench) -> None:
    time_record(bench)
    time_export(bench)
    time_reduce(bench)
    time_plugins(bench)
    time_campaigns(bench)
