"""What must hold for any seed, on each ISA that has a runtime with planted bugs."""

import json
import random
from dataclasses import dataclass

import pytest
from solana_helpers import FIXTURES, mock

from conftest import BUILD, ROOT

SEEDS = [1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 12))]
ISAS = ["ebpf", "sbpf", "evm", "instr"]


@dataclass
class Runtimes:
    faulty: list
    reference: list
    sound: list
    campaign: list


@pytest.fixture
def runtimes(isa, plugin_folder):
    if isa == "instr":
        host = "sol_compat"
        return Runtimes(
            ["--plugin_path", host, "--plugin_options", mock("faulty")],
            ["--reference", host, "--reference_options", mock()],
            ["--plugin_path", host, "--plugin_options", mock()],
            ["--corpus", FIXTURES / "instr", "--programs", 600],
        )
    program, options, programs = {
        "ebpf": ("faulty_model", "--in mul,jlt,stxh", 1500),
        "sbpf": ("faulty_sbpf", "--in stxh", 600),
        "evm": ("faulty_evm", "", 4000),
    }[isa]
    folder = plugin_folder(BUILD / "tests" / program)
    faulty = ["--plugin_path", folder, f"--plugin_options={options}"]
    return Runtimes(faulty, ["--reference", "model"], [], ["--programs", programs])


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("isa", ISAS)
def test_findings_keep_the_mismatch_whatever_the_jobs_and_shards(
    runner, runtimes, tmp_path, isa, seed
):
    def campaign(name, *flags):
        flags += (*runtimes.faulty, *runtimes.reference, *runtimes.campaign, "--timeout", 60)
        runner("fuzz", "--isa", isa, "--seed", seed, "--output", tmp_path / name, *flags)
        return tmp_path / name

    whole = campaign("whole", "--jobs", 1)
    assert contents(campaign("parallel", "--jobs", 3)) == contents(whole)
    assert set(runner(whole, *runtimes.faulty).verdicts.values()) == {"FAIL"}
    assert set(runner(whole, *runtimes.sound).verdicts.values()) == {"PASS"}

    shards = [campaign(f"shard-{number}", "--shard", f"{number}/2") for number in (1, 2)]
    merged = runner("merge", *shards, "--output", tmp_path / "merged")
    figures = json.loads((whole / "campaign.json").read_text())
    assert set(contents(tmp_path / "merged")) == set(figures["findings"])
    summary = "{programs} programs in 2 shards, {compared} compared; {divergences} divergences"
    assert summary.format(**figures) in merged.stdout


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("isa", "suite"), [("ebpf", "ebpf/sweeps/pairs.sweep"), ("sbpf", "sbpf"), ("evm", "evm")]
)
def test_a_reduced_case_of_the_suite_still_fails(runner, runtimes, tmp_path, suite, seed):
    report = tmp_path / "report.json"
    runner(ROOT / "tests" / suite, *runtimes.faulty, "--json", report)
    cases = json.loads(report.read_text())["cases"]
    failures = [case["name"] for case in cases if case["verdict"] == "FAIL"]
    extension = ".evm" if suite == "evm" else ".data"
    for name in random.Random(seed).choices(failures, k=2):
        small = tmp_path / f"small{extension}"
        assert runner("reduce", name, *runtimes.faulty, "--output", small).status == 0
        assert (runner(small, *runtimes.faulty).status, runner(small).status) == (1, 0)


@pytest.mark.parametrize("isa", ["ebpf"])
def test_the_report_of_a_run_does_not_depend_on_the_jobs(runner, runtimes):
    suite = ROOT / "tests/ebpf/sweeps/memory.sweep", ROOT / "tests/ebpf/alu32"
    outputs = {runner(*suite, *runtimes.faulty, "--jobs", jobs).stdout for jobs in (1, 2, 7)}
    assert len(outputs) == 1
    assert "\nFAIL: " in outputs.pop()
