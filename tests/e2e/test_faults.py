"""Processes are killed at random and the disk fills up. Nothing is lost or half-written."""

import json
import os
import random
import resource
import shlex
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest

from conftest import BUILD, MOCK, RESULT_LINE, RUNNER, eventually, run_command

SLOW = pytest.mark.slow

# What a mock does, what the file expects of it, and the verdict if nothing is killed.
KINDS = [
    ("", "result\n7", "PASS"),
    ("reject", "error", "PASS"),
    ("", "result\n8", "FAIL"),
    ("dawdle", "error", "FAIL"),
]
# The run cannot end until these have been killed.
HANGING = ("hang", "error", "ERROR")


@pytest.fixture
def no_leak_check(no_sanitizer_report, monkeypatch):
    """It complains if its process is killed while it looks."""
    monkeypatch.setenv("ASAN_OPTIONS", f"{os.environ['ASAN_OPTIONS']}:detect_leaks=0")


def family_of(pid):
    """Each descendant, with its depth and its state."""
    found, parents = [], [(pid, 0)]
    for parent, depth in parents:
        with suppress(OSError):
            for child in Path(f"/proc/{parent}/task/{parent}/children").read_text().split():
                state = Path(f"/proc/{child}/stat").read_text().rpartition(") ")[2][0]
                found.append((int(child), depth + 1, state))
                parents.append((child, depth + 1))
    return found


def kill_at_random(process, victim, longest_pause, chance):
    """A stream plugin that never gets to start is given up, so one is spared until it has slept."""
    kills, started = 0, set()
    while process.poll() is None:
        time.sleep(chance.uniform(0, longest_pause))
        family = [one for one in family_of(process.pid) if one[1] == 1 + (victim == "worker")]
        started |= {pid for pid, _, state in family if state == "S" or victim == "classic"}
        if victims := [pid for pid, _, _ in family if pid in started]:
            kills += 1
            with suppress(ProcessLookupError):
                os.kill(chance.choice(victims), signal.SIGKILL)
    return kills


@pytest.mark.parametrize(("count", "pause"), [(400, 0.02), pytest.param(100_000, 0.5, marks=SLOW)])
@pytest.mark.parametrize("victim", ["worker", "supervisor", "plain", "classic"])
@pytest.mark.usefixtures("descendants", "no_leak_check")
def test_each_case_is_reported_once_while_plugins_are_killed(
    mock, plain, tmp_path, victim, count, pause
):
    chance = random.Random(victim)
    (tmp_path / "cases").mkdir()
    expected = {}
    for number in range(count):
        word, expectation, verdict = HANGING if number % (count // 4) == 9 else chance.choice(KINDS)
        text = f"-- asm\nmov r0, 7\nexit\n-- mem\n{word.encode().hex(' ')}\n-- {expectation}\n"
        path = tmp_path / f"cases/{number:06}.data"
        path.write_text(text)
        expected[str(path)] = verdict
    plugin = {"plain": plain, "classic": MOCK}.get(victim, mock)
    words = [RUNNER, tmp_path / "cases", "--plugin_path", plugin, "--timeout", "0", "--jobs", "3"]
    output = tmp_path / "output"
    with output.open("w") as file, subprocess.Popen(words, stdout=file) as process:
        kills = kill_at_random(process, victim, pause, chance)
    results = RESULT_LINE.findall(output.read_text())
    assert process.returncode == 1
    assert [name for _, name, _ in results] == list(expected)
    upset = [text for kind, name, text in results if kind != expected[name] or kind == "ERROR"]
    assert 4 <= len(upset) <= kills
    assert all(text.startswith("Plugin crashed: it was killed by signal 9") for text in upset)


def test_one_death_during_the_trivial_case_fails_no_refusal(runner, deed, fake_plugin, tmp_path):
    script = (
        f'[ -n "$1" ] || {{ mkdir {tmp_path}/once 2>&- && kill -9 $$; echo 2a; exit; }}; exit 1'
    )
    run = runner(deed("a.data", "reject", error=""), "--plugin_path", fake_plugin(script))
    assert (run.verdicts, (tmp_path / "once").exists()) == ({"a.data": "PASS"}, True)


@pytest.mark.parametrize(("deaths", "last"), [(2, "PASS"), (99, None)])
def test_a_plugin_that_dies_as_it_restarts_is_tried_a_few_times(
    runner, deed, fake_plugin, plain, tmp_path, deaths, last
):
    launcher = fake_plugin(
        f"echo >>{tmp_path}/starts; starts=$(wc -l <{tmp_path}/starts)\n"
        f'[ $starts -gt 1 ] && [ $starts -le {1 + deaths} ] && kill -9 $$; exec "$@"',
        name="launcher",
    )
    cases = deed("a.data", "crash"), deed("b.data")
    run = runner(*cases, "--plugin_path", plain, "--plugin_launcher", launcher, "--jobs", 1)
    assert (run.verdicts.get("b.data"), run.status) == (last, 1 if last else 2)
    assert ("did not start" in run.stderr) == (not last)


FAULTY = "--plugin_path ../faulty --plugin_options=--in\\ mul,jlt,stb"
COMMANDS = {
    "record": "record cases",
    "export": "export cases --output flat",
    "reports": "cases --json r.json --junit r.xml --html r.html --markdown r.md",
    "reduce": f"reduce long.data {FAULTY} --output small.data",
    "fuzz": f"fuzz {FAULTY} --seed 1 --programs 3000 --output found",
}
each_command = pytest.mark.parametrize("name", COMMANDS)


def contents(folder):
    files = (path for path in folder.rglob("*") if not path.is_dir())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


class Job:
    """A command, the files that it finds, and those that it leaves if nothing goes wrong."""

    def __init__(self, command, original):
        self.words = [str(RUNNER), *shlex.split(command)]
        self.original = original
        self.folder = original.with_name("work")
        self.before = contents(original)
        self.reset()
        started = time.monotonic()
        self.status = self.run().status
        self.seconds = time.monotonic() - started
        self.after = contents(self.folder)
        assert self.status < 2
        assert self.after != self.before

    def reset(self):
        shutil.rmtree(self.folder, ignore_errors=True)
        shutil.copytree(self.original, self.folder)

    def run(self, **options):
        return run_command(*self.words, cwd=self.folder, **options)

    def strange_files(self):
        """Those that are neither as they were nor as they will be."""
        now = contents(self.folder)
        assert set(self.before) <= set(now) <= set(self.after)
        usual = self.before.items() | self.after.items()
        return {name: text for name, text in now.items() if (name, text) not in usual}

    def finish(self):
        assert self.run().status == self.status
        assert contents(self.folder) == self.after


@pytest.fixture
def job(name, case, write, plugin_folder, tmp_path):
    plugin_folder(BUILD / "tests/faulty_model", name="faulty")
    for number in range(40):
        case(f"original/cases/{number:02}.data", f"mov r0, {number}; exit", result=number // 2 * 3)
        if number % 2:
            write(f"original/flat/{number:02}.data", "# Exported from an earlier day\n")
    case("original/long.data", "mov r0, 1; " + "add r0, 7; " * 2000 + "mul r0, 3; exit")
    for report in ("r.json", "r.html"):
        write(f"original/{report}", '{"format": 1}')
    return Job(COMMANDS[name], tmp_path / "original")


def is_whole_but_early(name, text):
    """A command that is asked to stop writes what it has so far."""
    if name == "found/campaign.json":
        return json.loads(text)["programs"] < 3000
    if name == "r.json":
        return json.loads(text)["complete"] is False
    if name == "small.data":
        return b"Partly reduced" in text and b"\n-- result\n" in text
    return name.startswith("r.") and b"interrupted" in text and text.endswith(b"\n")


@each_command
@pytest.mark.parametrize("rounds", [3, pytest.param(60, marks=SLOW)])
@pytest.mark.usefixtures("no_leak_check")
def test_a_killed_runner_leaves_whole_files_and_can_finish(job, descendants, name, rounds):
    chance = random.Random(name)
    for number in [signal.SIGKILL, signal.SIGTERM, signal.SIGINT] * (rounds // 3):
        job.reset()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(job.words, cwd=job.folder, start_new_session=True, **quiet) as run:
            time.sleep(chance.uniform(0, job.seconds))
            os.killpg(run.pid, number)
        assert eventually(lambda: not descendants())
        if run.returncode != -number:
            assert (run.returncode, contents(job.folder)) == (job.status, job.after)
        for file, text in job.strange_files().items():
            assert is_whole_but_early(file, text), text
        job.finish()


def check_failed_write(job, run, cause):
    assert run.status == (1 if "record" in job.words else 2)
    assert cause in run.stdout + run.stderr
    assert set(job.strange_files()) <= {"found/campaign.json"}
    job.finish()


@each_command
@pytest.mark.parametrize("free_pages", [0, 1])
def test_a_full_disk_is_told_and_spoils_nothing(job, own_mounts, name, free_pages):
    script = f"""
        mount -t tmpfs -o size=16m none disk && cp -r faulty work disk || exit 99
        cat /dev/zero >disk/filler 2>&-
        truncate -s -{free_pages * resource.getpagesize()} disk/filler
        (cd disk/work && "$@"); status=$?
        cp -r disk/work . && exit $status
    """
    job.reset()
    (job.folder.parent / "disk").mkdir()
    run = run_command(*own_mounts, "sh", "-c", script, "sh", *job.words, cwd=job.folder.parent)
    if (name, free_pages) == ("reduce", 1):
        assert (run.status, contents(job.folder)) == (0, job.after)
    else:
        check_failed_write(job, run, "No space left on device")


@each_command
def test_a_limit_on_the_size_of_files_is_told_and_spoils_nothing(job):
    job.reset()
    run = job.run(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20)))
    check_failed_write(job, run, "File too large")


@pytest.mark.parametrize(
    "command",
    [
        "tests/ebpf/alu32",
        "tests/ebpf/alu32 --json -",
        "export tests/ebpf/alu32/add.data --output {}/flat",
        "fuzz --plugin_path model --programs 1 --output {}/found",
        "record {}/a.data",
        "reduce {}/a.data --plugin_path {}/faulty --plugin_options=--in\\ mul",
        "--help",
    ],
)
def test_a_full_standard_output_is_told(case, plugin_folder, tmp_path, command):
    case("a.data", "mov r0, 1; mul r0, 3; exit")
    plugin_folder(BUILD / "tests/faulty_model", name="faulty")
    words = [word.replace("{}", str(tmp_path)) for word in shlex.split(command)]
    run = run_command("sh", "-c", 'exec "$@" >/dev/full', "sh", RUNNER, *words)
    assert run.status == 2
    assert run.stderr.endswith("standard output: No space left on device\n")


@pytest.mark.usefixtures("descendants")
def test_a_runner_out_of_memory_says_so_and_writes_nothing(write, tmp_path):
    if b"__asan_init" in RUNNER.read_bytes():
        pytest.skip("ASan needs more address space than that")
    report = write("r.json", '{"format": 1}')
    capped = "sh", "-c", 'ulimit -v 200000; exec "$@"', "sh"
    run = run_command(*capped, RUNNER, "/dev/zero", "--json", report)
    assert (run.status, run.stderr) == (2, "the runner is out of memory\n")
    assert contents(tmp_path) == {"r.json": b'{"format": 1}'}
