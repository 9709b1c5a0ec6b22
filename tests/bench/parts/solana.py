"""Solana's commands, side by side with solana-conformance, and beside copying or reading."""

import os
import random
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from timing import Bench, Command, Sample, duration, medians, run

TALLY = r"^Passed: (\d+), Failed: 0, Skipped: 0$"
FEW, USUAL, MANY = 10, 10_000, 100_000
PEER_COUNT = 1000
LINKS_A_FILE = 50_000
SPEED_GOAL, CPU_GOAL, MEMORY_GOAL = 20, 60, 100
CORES = str(len(os.sched_getaffinity(0)))

# The flags of each; TARGET stands for the library.
COMMANDS = {
    "run-tests": "-o -p -s TARGET -t TARGET",
    "exec-fixtures": "-o -p -t TARGET",
    "execute": "-t TARGET",
    "create-fixtures": "-o -p -s TARGET",
    "regenerate-fixtures": "-o -p -t TARGET",
    "mass-regenerate-fixtures": "-o -p -t TARGET",
    "decode-protobufs": "-o -p",
    "fix-to-ctx": "-o -p",
    "validate-fixtures": "",
    "encode-protobufs": "-o",
}
WRITE_NO_FILE_EACH = ("run-tests", "exec-fixtures", "execute", "validate-fixtures")
# The mock answers with field 99: Effects whose stack has 256 KiB.
LARGE_STACK = b"\x9a\x06\x84\x80\x10" + b"\x2a\x80\x80\x10" + bytes(256 * 1024)


class Fixtures:
    """Makes fixtures that a library passes, and commands that take them."""

    def __init__(self, bench: Bench, library: Path) -> None:
        self.bench = bench
        self.library = library

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.bench.scratch))

    def record(self, name: str, context: bytes) -> bytes:
        folder = self.folder()
        (folder / name).write_bytes(context)
        paths: Command = ["-i", folder, "-o", folder, "-s", self.library]
        run([self.bench.runner, "create-fixtures", *paths, "--timeout", "60"])
        return next(folder.glob("*.fix")).read_bytes()

    def transfer(self, data: str = "") -> bytes:
        """The suite's, with one more account. The mock copies every account into the Effects."""
        account = f"""accounts {{ address: "Ba11ast111111111111111111111111111111111111"
            lamports: 1 data: "{data}" owner: "{"1" * 32}" }} instr_accounts {{"""
        text = Path("tests/solana/instr/transfer.fix.txt").read_text()
        return self.record("a.fix.txt", text.replace("instr_accounts {", account, 1).encode())

    def copies(self, contents: bytes, count: int, extension: str = "fix") -> Path:
        folder = self.folder() / "instr/fixtures"
        folder.mkdir(parents=True)
        for number in range(count):
            first = folder / f"{number - number % LINKS_A_FILE}.{extension}"
            if number % LINKS_A_FILE == 0:
                first.write_bytes(contents)
            else:
                os.link(first, folder / f"{number}.{extension}")
        return folder

    def as_text(self, fixture: bytes) -> bytes:
        folder = self.copies(fixture, 1)
        run([self.bench.runner, "decode-protobufs", "-i", folder, "-o", folder])
        return (folder / "0.txt").read_bytes()

    def command(self, tool: str | Path, name: str, folder: Path) -> Command:
        meanings: dict[str, Command] = {
            "-o": ["-o", self.folder()],
            "-p": ["-p", CORES],
            "TARGET": [self.library],
        }
        flags = [word for flag in COMMANDS[name].split() for word in meanings.get(flag, [flag])]
        return [tool, name, "-i", folder.parents[1] if "mass" in name else folder, *flags]

    def time_commands(self, fixture: bytes, count: int, rounds: int) -> dict[str, Sample]:
        """Also the floors: "cp", which copies the files, and "cat", which reads them."""
        folder = self.copies(fixture, count)
        texts = self.copies(self.as_text(fixture), count, "txt")

        def command(name: str) -> Command:
            if name == "cp":
                return ["cp", "-r", folder, self.folder()]
            if name == "cat":
                return ["sh", "-c", 'find "$0" -type f -exec cat {} + >/dev/null', folder]
            return self.command(self.bench.runner, name, texts if "encode" in name else folder)

        # Each run gets a new output folder, and none is deleted: ext4 is then slow to make files.
        turns = {
            name: [run(command(name)) for _ in range(rounds)] for name in [*COMMANDS, "cp", "cat"]
        }
        return {
            name: sorted(samples, key=lambda one: one.seconds)[rounds // 2]
            for name, samples in turns.items()
        }


def floor_of(name: str) -> str:
    return "cat" if name in WRITE_NO_FILE_EACH else "cp"


def compare_commands(fixtures: Fixtures, title: str, fixture: bytes, count: int) -> None:
    bench, peer = fixtures.bench, fixtures.bench.peers.get("PEER_SOLANA_CONFORMANCE")
    bench.note(title, f"{count:,} of {len(fixture):,} bytes")
    ours = fixtures.time_commands(fixture, count, rounds=3)
    folder = fixtures.copies(fixture, count)
    for name in COMMANDS:
        if peer and name != "encode-protobufs":
            theirs = run(fixtures.command(peer, name, folder))
            ratio = theirs.seconds / ours[name].seconds
            bench.note(f"    {name}", f"{ratio:.0f}x; {ours[name]}; solana-conformance {theirs}")
        else:
            bench.beside_floor(f"    {name}", ours[name], ours[floor_of(name)], floor_of(name))


def measure_growth(fixtures: Fixtures) -> None:
    bench, fixture = fixtures.bench, fixtures.transfer()
    bench.note("Many fixtures", f"{USUAL:,} and {MANY:,} of {len(fixture):,} bytes")
    usual, many = (fixtures.time_commands(fixture, count, rounds=1) for count in (USUAL, MANY))
    for name in COMMANDS:
        bench.growth(f"    {name}", usual[name], many[name])
        bench.beside_floor(f"        {MANY:,}", many[name], many[floor_of(name)], floor_of(name))
    peak = max(sample.peak_megabytes for sample in many.values())
    bench.report("    The most memory", f"{peak:.0f} MB", f"{MEMORY_GOAL}", peak < MEMORY_GOAL)


def time_one_more(
    fixtures: Fixtures, counts: dict[Path, int], fixture: bytes, flags: Sequence[str]
) -> list[Sample]:
    """For each tool, what one more fixture adds to a run of exec-fixtures."""
    shared: Command = ["-p", CORES, "-t", fixtures.library, *flags]
    commands: list[Command] = [
        [tool, "exec-fixtures", "-i", fixtures.copies(fixture, FEW + more), *shared]
        + ["-o", fixtures.bench.scratch / f"logs-of-{tool.name}"]
        for tool, count in counts.items()
        for more in (0, count)
    ]
    samples = medians(commands)
    each = []
    for (tool, count), few, many in zip(counts.items(), samples[::2], samples[1::2], strict=True):
        if [int(sample.find(TALLY)[1]) for sample in (few, many)] != [FEW, count + FEW]:
            sys.exit(f"bench: {tool} did not pass every fixture")
        seconds = (many.seconds - few.seconds) / count
        cpu_seconds = (many.cpu_seconds - few.cpu_seconds) / count
        each.append(Sample(seconds, cpu_seconds, many.peak_megabytes, ""))
        fixtures.bench.note(
            f"    {tool.name}",
            f"{duration(few.seconds)} to start; each of {count:,} then takes {each[-1]}",
        )
    return each


def measure_rate(fixtures: Fixtures, has_cpu_goal: bool) -> None:
    bench = fixtures.bench
    fixture = fixtures.transfer(f"{bytes(range(256)).hex() * 8}...5000 zeros...")
    # Each tool gets enough to outweigh the noise in a target's start.
    counts = {bench.runner: 40_000}
    if "PEER_SOLANA_CONFORMANCE" in bench.peers:
        counts[Path(bench.peers["PEER_SOLANA_CONFORMANCE"])] = 4000
    for flags in ([], ["-f"]):
        logging = "failures" if flags else "all"
        bench.note(
            f"exec-fixtures on {fixtures.library.name}",
            f"{len(fixture):,} bytes, logging {logging}",
        )
        ours, *peer = time_one_more(fixtures, counts, fixture, flags)
        if peer:
            ratio = peer[0].seconds / ours.seconds
            bench.report("    Ratio", f"{ratio:.1f}x", f"{SPEED_GOAL}x", ratio >= SPEED_GOAL)
        if has_cpu_goal:
            cost = ours.cpu_seconds * 1e6
            bench.report("    CPU", f"{cost:.0f} us each", f"{CPU_GOAL}", cost < CPU_GOAL)


def measure(bench: Bench) -> None:
    if "PEER_SOLANA_CONFORMANCE" not in bench.peers:
        bench.note("Against solana-conformance", "not measured; see docs/performance.md")
    mock = Fixtures(bench, bench.build / "tests/sol_compat/lenient.so")
    measure_rate(mock, has_cpu_goal=True)
    if "SOLANA_TARGET" in bench.peers:
        measure_rate(
            Fixtures(bench, Path(bench.peers["SOLANA_TARGET"]).resolve()), has_cpu_goal=False
        )
    bench.note("exec-fixtures -f", "Syscall, with 256 KiB in the Context and in the Effects")
    time_one_more(mock, {bench.runner: 1000}, mock.record("a.syscallctx", LARGE_STACK), ["-f"])

    for name in ("list-harness-types", "check-deps"):
        bench.note(name, medians([[bench.runner, name]])[0])
    compare_commands(mock, "One fixture", mock.transfer(), 1)
    compare_commands(mock, "Some fixtures", mock.transfer(), PEER_COUNT)
    large = mock.transfer(random.Random(1).randbytes(5_000_000).hex())
    compare_commands(mock, "One large fixture", large, 1)
    measure_growth(mock)
