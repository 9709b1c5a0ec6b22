"""`runner fuzz` and `runner reduce`, on runtimes with planted bugs and on real ones."""

import json
import re
import signal
import subprocess
import time

import pytest

from conftest import BUILD, ROOT, RUNNER

FAULTY = BUILD / "tests/faulty_model"


@pytest.fixture
def faulty(write):
    """faulty(options) gives the flags for the model with that bug; see faulty_model.c."""
    manifest = {"format": 1, "protocol": "stream", "executable": str(FAULTY)}
    folder = write("faulty/plugin.json", json.dumps(manifest)).parent

    def flags(options="", classic=False):
        return ["--plugin_path", FAULTY if classic else folder, "--plugin_options", options]

    return flags


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def fuzz(runner, out):
    def run(*flags, programs=5000, seed=1, output=out):
        return runner("fuzz", *flags, "--programs", programs, "--seed", seed, "--output", output)

    return run


def section(text, name):
    return re.search(rf"^-- {name}\n((?:(?!--).*\n)*)", text, re.MULTILINE)[1].splitlines()


def findings(folder):
    texts = [path.read_text() for path in sorted(folder.glob("*.data"))]
    by_cause = {section(text, "cause")[0]: text for text in texts}
    assert len(by_cause) == len(texts)
    return by_cause


def checkpoint(folder):
    return json.loads((folder / "campaign.json").read_text())


@pytest.mark.parametrize(
    "selection",
    [[], ["--cpu_version", "v1"], ["--exclude_groups", "base64_only", "divmul64_only"]],
)
def test_noise_in_what_the_isa_leaves_open_is_no_finding(fuzz, faulty, out, selection):
    done = fuzz(*faulty(), *selection, programs=30000)
    assert (done.status, findings(out)) == (0, {})
    assert checkpoint(out)["compared"] == 30000


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--in sub32", "`sub32`"),
        ("--in mov32", "`mov32`"),
        ("--in add", "`add`"),
        ("--in ldxw", "`ldxw`"),
        ("--in smod --when-negative", "`smod`"),
        ("--in jsle32", "`jsle32`"),
        ("--in ldxsh", "`ldxsh`"),
        ("--in stxh", "`stxh`"),
        ("--in be16,be32,be64", "`be16`"),
        ("--in arsh,arsh32 --crash", "`arsh`"),
        ("--in stxb,stxh,stxw,stxdw --dst 7", "`stxdw` with r7 as base"),
        ("--in lock_xchg --dst 0 --crash", "`lock xchg` with r0 as base"),
    ],
)
def test_one_bug_gives_one_minimal_finding(runner, fuzz, faulty, out, options, cause):
    # Each crash costs a new worker, which is slow under a sanitizer.
    is_common_crash = options.endswith("arsh32 --crash")
    assert fuzz(*faulty(options), programs=400 if is_common_crash else 3000).status == 1
    assert list(findings(out)) == [cause]
    assert len(section(findings(out)[cause], "asm")) <= 6
    assert runner(out, *faulty(options)).status == 1
    assert set(runner(out, *faulty()).verdicts.values()) == {"PASS"}


def test_a_common_bug_does_not_hide_others(fuzz, faulty, out):
    fuzz(*faulty("--in lsh,lock_xor32,jsgt,bswap16"), programs=20000)
    assert set(findings(out)) == {"`lsh`", "`lock xor32`", "`jsgt`", "`bswap16`"}


def test_a_finding_on_a_classic_plugin_passes_once_it_is_fixed(runner, fuzz, faulty, out):
    assert fuzz(*faulty("--in ldxh", classic=True), programs=150).status == 1
    assert list(findings(out)) == ["`ldxh`"]
    assert set(runner(out, *faulty(classic=True)).verdicts.values()) == {"PASS"}


def test_a_hang_is_a_finding(fuzz, faulty, out):
    assert fuzz(*faulty("--in neg32 --hang"), "--timeout", "0.2", programs=30).status == 1
    assert "timed out" in findings(out)["`neg32`"]


def test_a_timeout_that_does_not_repeat_is_no_divergence(fuzz, fake_plugin, out, tmp_path):
    model = BUILD / "lib/lockstep/model/model"
    plugin = fake_plugin(f'mkdir {tmp_path}/once 2>&- && sleep 60; exec {model} "$@"')
    done = fuzz("--plugin_path", plugin, "--timeout", 2, programs=5)
    assert (done.status, checkpoint(out)["compared"], checkpoint(out)["divergences"]) == (0, 5, 0)


def test_a_bug_that_needs_earlier_programs_is_kept_unreduced(fuzz, faulty, out):
    assert fuzz(*faulty("--in or --after 500")).status == 1
    assert "a divergence that depends on earlier programs" in findings(out)


def test_a_divergence_is_kept_if_the_plugin_never_starts_again(fuzz, fake_plugin, plain, out):
    once = fake_plugin(f'mkdir {out}.started 2>&- && exec "$@"', name="launcher")
    done = fuzz("--plugin_path", plain, "--plugin_launcher", once, "--jobs", 1, programs=1)
    assert (done.status, "did not start" in done.stderr) == (2, True)
    assert list(findings(out)) == ["a case that could not be reduced"]


def test_an_order_dependent_finding_counts_after_a_resume(fuzz, faulty, out):
    flags = faulty("--in or --after 500")
    assert fuzz(*flags, "--jobs", 1, programs=1000).status == 1
    resumed = fuzz(*flags, programs=1001)
    assert (resumed.status, "resuming at program 1000" in resumed.stdout) == (1, True)
    for path in out.glob("*.data"):
        path.unlink()
    assert "resuming" not in fuzz(*flags, programs=1002).stdout


def test_a_campaign_starts_again_once_a_finding_is_fixed(fuzz, fake_plugin, plugin_folder, out):
    plugin = plugin_folder(fake_plugin(f'exec {FAULTY} --in mul32 "$@"'))
    assert fuzz("--plugin_path", plugin, programs=600).status == 1
    fake_plugin(f'exec {FAULTY} "$@"')
    again = fuzz("--plugin_path", plugin, programs=700)
    assert (again.status, "resuming" in again.stdout) == (0, False)
    assert (checkpoint(out)["divergences"], checkpoint(out)["suspects"]) == (0, {})


def test_a_campaign_on_another_corpus_starts_again(fuzz, tmp_path):
    fixtures = sorted((ROOT / "tests/solana/vm_interp").iterdir())
    flags = "--isa", "VmInterp", "--plugin_path", "model", "--corpus"
    fuzz(*flags, fixtures[0], programs=10)
    assert "resuming" in fuzz(*flags, fixtures[0], programs=20).stdout
    assert "resuming" not in fuzz(*flags, fixtures[1], programs=30).stdout


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"programs": -1}, "programs is not a count"),
        ({"seed": 1}, "seed is not a string"),
        ({"findings": "a.data"}, "findings is not a list"),
        ({"findings": ["a/../../b.data"]}, "findings[0] is not a file in this folder"),
        ({"findings": [".."]}, "findings[0] is not a file in this folder"),
        ({"suspects": {"1": "often"}}, "suspects: 1 is not a count"),
    ],
)
def test_a_damaged_checkpoint_is_explained_and_kept(fuzz, out, change, complaint):
    fuzz("--plugin_path", "model", programs=1)
    damaged = {**checkpoint(out), **change}
    (out / "campaign.json").write_text(json.dumps(damaged))
    done = fuzz("--plugin_path", "model", programs=2)
    assert (done.status, complaint in done.stderr, checkpoint(out)) == (2, True, damaged)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_campaign_resumes_with_nothing_lost(runner, fuzz, faulty, out, tmp_path, how):
    flags = faulty("--in div32,stb")
    words = [RUNNER, "fuzz", *flags, "--seed", "3", "--seconds", "100", "--output", out]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as campaign:
        while not (out / "campaign.json").exists() or checkpoint(out)["programs"] < 2:
            assert campaign.poll() is None
            time.sleep(0.01)
        assert "another campaign" in fuzz(*flags).stderr
        campaign.send_signal(how)
    assert campaign.returncode == -how
    reached = checkpoint(out)["programs"]
    resumed = runner("fuzz", *flags, "--programs", reached + 3000, "--output", out)
    assert f"seed 3, resuming at program {reached}" in resumed.stdout
    fuzz(*flags, seed=3, programs=reached + 3000, output=tmp_path / "whole")
    assert findings(out) == findings(tmp_path / "whole") != {}
    assert checkpoint(out) == checkpoint(tmp_path / "whole")


def test_old_findings_stay_and_count_only_while_they_diverge(fuzz, faulty, out):
    fuzz(*faulty("--in rsh"))
    before = findings(out)
    assert fuzz(*faulty("--in rsh"), seed=2, programs=1).status == 1
    assert fuzz(*faulty()).status == 0
    assert findings(out) == before != {}


def test_a_finished_campaign_does_not_pass_a_rebuilt_runtime(fuzz, fake_plugin, plugin_folder):
    plugin = plugin_folder(fake_plugin(f'exec {FAULTY} "$@"'))
    assert fuzz("--plugin_path", plugin, programs=600).status == 0
    fake_plugin(f'exec {FAULTY} --in mul32 "$@"')
    assert fuzz("--plugin_path", plugin, programs=600).status == 1


def test_a_campaign_of_other_programs_starts_at_the_first(fuzz, faulty):
    fuzz(*faulty(), "--cpu_version", "v1", programs=10)
    assert "resuming" not in fuzz(*faulty(), programs=20).stdout
    assert "resuming" in fuzz(*faulty(), programs=30).stdout


def test_progress_is_shown_while_it_runs(runner, faulty, out):
    done = runner("fuzz", *faulty(), "--seconds", "1.5", "--output", out)
    assert re.search(r"^\d+ programs, \d+/s", done.stderr, re.MULTILINE)


def test_a_reference_that_refuses_everything_checks_nothing(fuzz, fake_plugin):
    done = fuzz("--plugin_path", "model", "--reference", fake_plugin("exit 1"), programs=20)
    assert done.status == 2
    assert "nothing was checked" in done.stderr


def test_a_reference_that_crashes_is_reported(fuzz, fake_plugin, out):
    crashing = fake_plugin("kill -SEGV $$")
    assert fuzz("--plugin_path", "model", "--reference", crashing, programs=5).status == 1
    assert list(findings(out)) == ["the reference gave no answer"]


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ([], "--plugin_path"),
        (["--plugin_path", "model", "--isa", "z80"], "--isa takes one of: ebpf"),
        (["--plugin_path", "model", "--seconds", "soon"], "--seconds takes"),
    ],
)
def test_bad_usage_is_explained(fuzz, flags, complaint):
    done = fuzz(*flags)
    assert (done.status, complaint in done.stderr) == (2, True)


def test_a_checkpoint_of_a_later_format_is_left_alone(fuzz, faulty, write):
    later = write("out/campaign.json", '{"format": 2}')
    assert "has format 2" in fuzz(*faulty()).stderr
    assert later.read_text() == '{"format": 2}'


def test_finds_the_fetching_atomic_that_crashes_ubpfs_jit(fuzz, require_plugin, out):
    require_plugin("ubpf")
    fuzz("--plugin_path", "ubpf", "--plugin_options", "--jit", programs=1000)
    assert len(section(findings(out)["`lock fetch add` with r0 as base"], "asm")) <= 8


@pytest.mark.parametrize("programs", [3000, pytest.param(10_000_000, marks=pytest.mark.slow)])
@pytest.mark.usefixtures("root")
def test_the_model_agrees_with_linux(runner, require_plugin, out, programs):
    require_plugin("kernel")
    flags = ["--plugin_path", "kernel", "--programs", programs, "--seed", 1, "--timeout", 30]
    done = runner("fuzz", *flags, "--output", out, timeout=7200)
    assert (done.status, findings(out)) == (0, {})
    assert checkpoint(out)["compared"] >= 0.98 * programs


LONG_PROGRAM = (
    "ldxdw r6, [r1]; mov r7, 3; mov r0, 0; again:; stxdw [r10-8], r6; mov r1, r10; add r1, -8; "
    "call local twist; add r6, r0; sub r7, 1; jne r7, 0, again; mov r0, r6; exit; "
    "twist:; ldxdw r0, [r1]; mul r0, 31; rsh32 r0, 3; xor r0, 0x55; exit"
)


def test_reduce_leaves_the_instruction_at_fault(runner, faulty, case, tmp_path):
    original = case("long.data", LONG_PROGRAM, mem="11 22 33 44 55 66 77 88")
    before = original.read_text()
    done = runner("reduce", original, *faulty("--in rsh32"))
    assert done.status == 0
    assert [line.split()[0] for line in section(done.stdout, "asm")] == ["mov", "rsh32", "exit"]
    small = tmp_path / "small.data"
    runner("reduce", original, *faulty("--in rsh32"), "--output", small)
    assert (small.read_text(), original.read_text()) == (done.stdout, before)
    assert runner(small, *faulty("--in rsh32")).verdicts == {"small.data": "FAIL"}
    assert runner(small).verdicts == {"small.data": "PASS"}


def test_reduce_does_not_write_over_its_input(runner, faulty, case):
    path = case("long.data", LONG_PROGRAM, mem="11 22 33 44 55 66 77 88")
    before = path.read_text()
    done = runner("reduce", path, *faulty("--in rsh32"), "--output", path)
    assert (done.status, "would overwrite" in done.stderr, path.read_text()) == (2, True, before)


def test_reduce_shrinks_thousands_of_instructions(runner, faulty, case):
    filler = "add r0, 7; " * 10000
    original = case("huge.data", f"mov r0, 1; {filler}neg r0; {filler}exit")
    assert len(section(runner("reduce", original, *faulty("--in neg")).stdout, "asm")) == 3


@pytest.mark.parametrize(
    ("program", "complaint"),
    [
        ("mov r0, 1; exit", "the plugin agrees with the reference"),
        ("mov r0, r10; exit", "the result depends on an address"),
        ("mov r0, r3; exit", "never written"),
        ("ldxw r0, [r10-4]; exit", "never written"),
        ("mov r0, 0; jgt r10, 5, +0; exit", "a jump depends on"),
        ("mov r1, 1; call local f; mov r0, r1; exit; f:; mov r0, 0; exit", "never written"),
        ("mov r0, 0; stxdw [r1], r10; exit", "the memory afterwards"),
        ("ldxb r0, [r1+8]; exit", "not within the memory"),
    ],
)
def test_reduce_refuses_what_is_no_divergence(runner, faulty, case, program, complaint):
    done = runner("reduce", case("a.data", program, mem="00 " * 8), *faulty())
    assert (done.status, done.stdout) == (2, "")
    assert complaint in done.stderr
