"""Every command on eBPF and sBPF programs, memories and sweeps, up to ten times the usual size."""

import random
from collections.abc import Callable
from pathlib import Path

from timing import Bench, Command, duration, medians, own_cpu_seconds, run

USUAL = 100_000
USUAL_MEMORY = 3 << 20
LONGEST_FOR_UBPF = 60_000
BLOCK = 10
OPERATIONS = ["add", "xor", "or", "mul", "sub32", "and32", "mov"]


def large_program(count: int, isa: str) -> str:
    """About `count` instructions in labelled blocks, which each run once and call a function. Where
    there are long jumps, they run in a random order."""
    chance = random.Random(count)
    blocks, functions = count // BLOCK * 9 // 10, count // BLOCK // 2
    order = list(range(blocks))
    jump = "ja32" if isa == "ebpf" and count > LONGEST_FOR_UBPF else "ja"
    if jump == "ja32":
        chance.shuffle(order)
    after = dict(zip(order, [*order[1:], blocks], strict=True))
    lines = ["mov %r6, 1", "mov %r7, 2", "mov %r8, 3", f"{jump} block{order[0]}"]
    for block in range(blocks):
        lines.append(f"block{block}:")
        for _ in range(BLOCK - 5):
            operand = chance.choice([hex(chance.getrandbits(31)), "%r6", "%r7", "%r8"])
            lines.append(f"{chance.choice(OPERATIONS)} %r{chance.randrange(6, 9)}, {operand}")
        lines += ["jgt %r6, %r7, +1", "stxdw [%r10-8], %r8", f"call local f{block % functions}"]
        lines += ["add %r6, %r0", f"{jump} block{after[block]}"]
    lines += [f"block{blocks}:", "mov %r0, 7", "exit"]
    for function in range(functions):
        lines += [f"f{function}:", f"mov %r0, {function}", "exit"]
    return "\n".join(lines) + "\n"


def write_program(bench: Bench, count: int, isa: str) -> Path:
    """Returns the test file; the assembly and the bytecode lie beside it."""
    stem = bench.scratch / f"{isa}-{count}"
    source = large_program(count, isa)
    budget = "" if isa == "ebpf" else f"-- isa\n{isa}\n-- compute budget\n1400000\n"
    stem.with_suffix(".asm").write_text(source)
    stem.with_suffix(".data").write_text(f"{budget}-- asm\n{source}-- result\n7\n")
    for form in ("raw", "elf"):
        output = stem.with_suffix(f".{form}")
        run([bench.runner, "asm", stem.with_suffix(".data"), f"--{form}", "--output", output])
    return stem.with_suffix(".data")


def time_growth(
    bench: Bench,
    title: str,
    inputs: list[Path],
    words: Callable[[Path], Command],
    flat: bool = False,
) -> None:
    usual, tenfold = medians([[bench.runner, *words(path)] for path in inputs])
    bench.growth(title, usual, tenfold, is_flat=flat)


def time_programs(bench: Bench, isa: str) -> None:
    files = [write_program(bench, count, isa) for count in (USUAL, 10 * USUAL)]
    commands: dict[str, Callable[[Path], Command]] = {
        "asm": lambda test: ["asm", "--isa", isa, test.with_suffix(".asm")],
        "disasm": lambda test: ["disasm", "--isa", isa, test.with_suffix(".raw")],
        "disasm of ELF": lambda test: ["disasm", test.with_suffix(".elf")],
        "trace": lambda test: ["trace", test],
        "run": lambda test: [test],
        "export": lambda test: ["export", test, "--output", bench.scratch / "exported"],
    }
    if isa == "ebpf":
        commands["run --elf"] = lambda test: [test, "--elf", "true"]
    for name, words in commands.items():
        time_growth(bench, f"{name}, {USUAL:,} instructions of {isa}", files, words)


def time_assembler(bench: Bench) -> None:
    """Beside bpf_conformance's tools, if they lie beside its runner."""
    peers = Path(bench.peers.get("PEER_RUNNER", "nowhere")).parent
    for count in (100, USUAL):
        test = write_program(bench, count, "ebpf")
        for name, path in ("asm", test.with_suffix(".asm")), ("disasm", test):
            peer = peers / f"bpf_{name}"
            other: Command = [peer, "--file", path] if peer.exists() else ["wc", path]
            ours, theirs = medians([[bench.runner, name, path], other], rounds=9)
            title = f"{name}, {count:,} instructions"
            bench.beside_floor(title, ours, theirs, Path(other[0]).name)


def time_ubpf(bench: Bench) -> None:
    title = f"run on uBPF, {LONGEST_FOR_UBPF // 10:,} instructions"
    if bench.can_run(title, "ubpf"):
        files = [write_program(bench, LONGEST_FOR_UBPF // n, "ebpf") for n in (10, 1)]
        time_growth(bench, title, files, lambda test: [test, "--plugin_path", "ubpf"])


def time_reducing(bench: Bench) -> None:
    """The template's VM refuses the one xor32."""
    files = []
    for count in (USUAL, 10 * USUAL):
        chance = random.Random(count)
        lines = [f"add32 %r0, {chance.getrandbits(31)}" for _ in range(count)]
        lines[chance.randrange(count)] = "xor32 %r0, 5"
        files.append(bench.scratch / f"straight-{count}.data")
        files[-1].write_text("\n".join(["-- asm", "mov32 %r0, 1", *lines, "exit"]))
    title = f"reduce, {USUAL:,} instructions"
    time_growth(bench, title, files, lambda test: ["reduce", test, "--plugin_path", "template"])


def time_memory(bench: Bench) -> None:
    files = []
    for size in (USUAL_MEMORY, 10 * USUAL_MEMORY):
        rows = random.Random(size).randbytes(size).hex(" ")
        rows = "\n".join(rows[at : at + 47] for at in range(0, len(rows), 48))
        files.append(bench.scratch / f"memory-{size}.data")
        files[-1].write_text(f"-- asm\nmov %r0, %r2\nexit\n-- result\n{size}\n-- mem\n{rows}\n")
    time_growth(bench, f"run, {USUAL_MEMORY >> 20} MiB of memory", files, lambda test: [test])


def time_sweep(bench: Bench, isa: str) -> None:
    files = []
    for count in (USUAL, 10 * USUAL):
        files.append(bench.scratch / f"{isa}-{count}.sweep")
        files[-1].write_text(
            f"version 1\ndialect {isa}\nsweep operation\n each form add-reg xor-reg\n"
            f" each left 1..{count // 1000}\n each right -500..-1\n"
        )
    time_growth(bench, f"A sweep of {USUAL:,} cases of {isa}", files, lambda path: [path], True)
    cost = min(own_cpu_seconds([bench.runner, files[0]]) for _ in range(3)) / USUAL
    bench.report("    The runner's CPU for a case", duration(cost), "5 us", cost <= 5e-6)


def measure(bench: Bench) -> None:
    time_assembler(bench)
    for isa in ("ebpf", "sbpf-v0"):
        time_programs(bench, isa)
        time_sweep(bench, isa)
    time_ubpf(bench)
    time_reducing(bench)
    time_memory(bench)
