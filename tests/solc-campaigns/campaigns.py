"""Runs campaigns on old compilers and on the newest, names what they find, and measures them.

A finding is put down to a bug of solc's public list if it diverges on the last version that has the
bug, does not on the version that fixed it, and holds what the list says the bug needs.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

# What to generate, the compiler, and perhaps another for the plain build.
OLD = ["yul:0.8.16", "solidity:0.8.8:0.8.39", "solidity:0.8.33"]
# Name, the last version that has it, the version that fixed it, and a pattern for the shrunk file.
KNOWN_BUGS = [
    ("TupleAssignmentMultiStackSlotComponents", "0.6.5", "0.6.6", r", [,)]"),
    ("ImplicitConstructorCallvalueCheck", "0.6.7", "0.6.8", r"deploy.*\n//   value"),
    ("MissingEscapingInFormatting", "0.6.7", "0.6.8", r"\\\\"),
    ("UsingForCalldata", "0.6.9", "0.6.10", r"using L"),
    ("DynamicArrayCleanup", "0.7.2", "0.7.3", r"\[\]"),
    ("EmptyByteArrayCopy", "0.7.3", "0.7.4", r"\b(bytes|string)\b"),
    ("KeccakCaching", "0.8.2", "0.8.3", r"keccak256"),
    ("UserDefinedValueTypesBug", "0.8.8", "0.8.9", r"type U is"),
    ("AbiEncodeCallLiteralAsFixedBytesBug", "0.8.12", "0.8.13", r"encodeCall"),
    ("NestedCalldataArrayAbiReencodingSizeValidation", "0.8.13", "0.8.14", r"malformed calldata"),
    ("InlineAssemblyMemorySideEffects", "0.8.14", "0.8.15", r"assembly.*mstore"),
    ("DirtyBytesArrayToStorage", "0.8.14", "0.8.15", r"(?s)incorrect storage(?!.*encode)|new item"),
    ("AbiReencodingHeadOverflowWithStaticArrayCleanup", "0.8.15", "0.8.16", r"\] calldata"),
    ("StorageWriteRemovalBeforeConditionalTermination", "0.8.16", "0.8.17", r"\b(return|stop)\("),
    ("FullInlinerNonExpressionSplitArgumentEvaluationOrder", "0.8.20", "0.8.21", r"steps=\w*i"),
    ("MissingSideEffectsOnSelectorAccess", "0.8.20", "0.8.21", r"\.selector"),
    ("VerbatimInvalidDeduplication", "0.8.22", "0.8.23", r"verbatim"),
    ("TransientStorageClearingHelperCollision", "0.8.33", "0.8.34", r"\btransient s"),
    ("InheritanceOrderReversalOnStorageEndWarning", "0.8.35", "0.8.36", r"layout at"),
]
# Likewise, what the list leaves out. These are named, and not counted.
UNLISTED = [
    ("An empty string in storage encodes with a spare word", "0.8.14", "0.8.15", r"bytes|string"),
    ("Legacy code stores a calldata array unchecked", "0.8.31", "0.8.33", r"malformed calldata"),
]
FEWEST_BUGS = 3
LEAST_COMPILED = 0.95
LEAST_IN_SOLC = 0.8


@dataclass
class Campaign:
    findings: list[Path]
    is_efficient: bool


def sample_cpu(pid: int, seconds: dict[tuple[int, str], float]) -> None:
    """Notes the CPU time so far of the process and its descendants, by process and name."""
    try:
        name, fields = Path(f"/proc/{pid}/stat").read_text().split(" (", 1)[1].rsplit(") ", 1)
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return
    seconds[pid, name] = sum(map(int, fields.split()[11:13])) / os.sysconf("SC_CLK_TCK")
    for child in children:
        sample_cpu(int(child), seconds)


def fuzz(runner: str, folder: Path, flags: list[str]) -> Campaign:
    shutil.rmtree(folder, ignore_errors=True)
    started = time.monotonic()
    seconds: dict[tuple[int, str], float] = {}
    with subprocess.Popen([runner, "fuzz", "--output", folder, *flags]) as process:
        while process.poll() is None:
            sample_cpu(process.pid, seconds)
            time.sleep(0.25)
    if process.returncode not in (0, 1):
        sys.exit(f"the campaign in {folder} could not run")
    state = json.loads((folder / "campaign.json").read_text())
    cpu = sum(seconds.values())
    in_solc = (
        1 - sum(used for (_, name), used in seconds.items() if name in ("runner", "solc")) / cpu
    )
    compiled = state["compared"] / state["programs"]
    print(
        f"{folder.name}: {state['programs']} programs, {compiled:.1%} compiled and compared; "
        f"{time.monotonic() - started:.0f} s, {cpu:.0f} s of CPU, {in_solc:.1%} of it in solc",
        flush=True,
    )
    findings = [folder / name for name in state["findings"]]
    return Campaign(findings, compiled >= LEAST_COMPILED and in_solc >= LEAST_IN_SOLC)


def diverges(runner: str, finding: Path, version: str, reference: str) -> bool:
    command = [runner, str(finding), "--timeout", "0", "--jobs", "1"]
    command += ["--plugin_path", "solc", "--plugin_options", f"--solc {version}"]
    command += ["--reference", "solc", "--reference_options", f"--solc {reference} --baseline"]
    return subprocess.run(command, capture_output=True).returncode == 1


def numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def known_bug(runner: str, finding: Path, version: str) -> str | None:
    for name, last, fixed, pattern in KNOWN_BUGS + UNLISTED:
        if (
            numbers(version) <= numbers(last)
            and re.search(pattern, finding.read_text())
            and diverges(runner, finding, last, fixed)
            and not diverges(runner, finding, fixed, fixed)
        ):
            return name
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runner")
    parser.add_argument("output", type=Path)
    parser.add_argument("--seed", default="1")
    parser.add_argument("--jobs", default=str(len(os.sched_getaffinity(0))))
    parser.add_argument("--old", nargs="*", default=OLD)
    parser.add_argument("--old_seconds", default="600")
    parser.add_argument("--newest", nargs="*", default=["solidity:1200", "yul:600"])
    options = parser.parse_args()

    common = ["--seed", options.seed, "--jobs", options.jobs]
    is_sound = True
    bugs = set()
    for isa, version, *reference in (old.split(":") for old in options.old):
        flags = ["--isa", isa, "--solc", version, "--seconds", options.old_seconds]
        flags += ["--solc", *reference] if reference else []
        folder = options.output / f"{isa}-{version}"
        for finding in fuzz(options.runner, folder, flags + common).findings:
            name = known_bug(options.runner, finding, version)
            print(f"{name or 'Not identified'}: {finding}", flush=True)
            bugs |= {name} & {bug[0] for bug in KNOWN_BUGS}
    if options.old:
        print(f"{len(bugs)} bugs of the public list were found again.")
        is_sound = len(bugs) >= FEWEST_BUGS
    for isa, seconds in (newest.split(":") for newest in options.newest):
        flags = ["--isa", isa, "--seconds", seconds, *common]
        campaign = fuzz(options.runner, options.output / f"{isa}-newest", flags)
        is_sound &= campaign.is_efficient and not campaign.findings
    return 0 if is_sound else 1


if __name__ == "__main__":
    sys.exit(main())
