"""A misbehaving plugin costs its one case, in bounded time and memory, and leaves no process."""

import os
import signal
import subprocess
from contextlib import contextmanager

import pytest

from conftest import MOCK, RUNNER, eventually, run_command, run_with_peak_memory

TIMEOUT = "1.5"

pytestmark = pytest.mark.usefixtures("descendants")


@pytest.fixture
def classic():
    return MOCK


@pytest.fixture
def plugin(request):
    return request.getfixturevalue(request.param)


def each_plugin(*names):
    return pytest.mark.parametrize("plugin", names, indirect=True)


@pytest.fixture
def run_among_others(runner, deed, case, tmp_path):
    """Runs one deed in the middle of innocent cases, which must all pass with their own result."""

    def run(plugin, word, *flags):
        innocent = [
            case(f"{number:02}.data", f"mov r0, {number}; exit", result=number).name
            for number in range(40)
        ]
        name = deed("20x.data", word).name
        flags = flags or ("--timeout", TIMEOUT)
        done = runner(tmp_path, "--plugin_path", plugin, *flags, "--jobs", 2)
        verdicts = done.verdicts
        verdict = verdicts.pop(name)
        assert verdicts == dict.fromkeys(innocent, "PASS")
        assert done.status == (verdict != "PASS")
        return f"{verdict} {done.messages[name]}".strip()

    return run


@each_plugin("classic", "mock", "plain")
@pytest.mark.parametrize(
    ("word", "verdict", "mentions"),
    [
        ("hang", "ERROR", [f"timed out: it gave no answer within {TIMEOUT} s"]),
        ("crash", "ERROR", ["crashed: it was killed by signal", "last words"]),
        ("child-crash", "ERROR", ["crashed: it was killed by signal"]),
        ("exit", "ERROR", []),
        ("flood", "ERROR", []),
        ("child", "PASS", []),
        ("reject", "ERROR", ["Plugin returned error code 1 and output the mock says no"]),
    ],
)
def test_a_deed_is_pinned_on_its_case(run_among_others, plugin, word, verdict, mentions):
    line = run_among_others(plugin, word)
    assert line.startswith(verdict)
    assert [text for text in mentions if text not in line] == []


@pytest.mark.parametrize(
    ("plugin", "word", "start"),
    [
        ("classic", "chatter", "PASS"),
        ("classic", "daemon", "PASS"),
        ("mock", "chatter", "PASS"),
        ("mock", "daemon", "PASS"),
        ("mock", "exit", "ERROR Plugin crashed: it exited with status 0"),
        ("mock", "kill-supervisor", "ERROR Plugin crashed: it was killed by signal 9"),
        ("mock", "unsupported", "FAIL Plugin does not support what it declared: not today"),
        ("plain", "unsupported", "FAIL Plugin does not support what it declared: not today"),
        ("plain", "wrong-id", "ERROR Plugin's reply is garbled"),
        ("plain", "undecodable", "ERROR Plugin's reply is garbled"),
        ("plain", "empty", "FAIL Plugin returned incorrect r0 (not reported)"),
    ],
    indirect=["plugin"],
)
def test_a_deed_of_one_protocol_is_pinned_on_its_case(run_among_others, plugin, word, start):
    assert run_among_others(plugin, word).startswith(start)


@each_plugin("classic", "mock", "plain")
@pytest.mark.parametrize("word", ["eat", "eat-in-daemon"])
def test_a_plugin_that_eats_memory_is_stopped(run_among_others, plugin, word):
    line = run_among_others(plugin, word, "--memory_limit", 64, "--timeout", 60)
    assert line.startswith("ERROR Plugin crashed: it was stopped for holding more than 64 MiB")


@each_plugin("classic", "mock")
@pytest.mark.parametrize("word", ["reserve", "share"])
def test_memory_that_is_reserved_or_shared_is_no_excess(run_among_others, plugin, word):
    assert run_among_others(plugin, word, "--memory_limit", 128, "--timeout", 60) == "PASS"


def test_a_plugin_that_eats_memory_before_it_greets_is_stopped(
    runner, deed, fake_plugin, plugin_folder
):
    script = fake_plugin("import time; meal = b'x' * 2**27; time.sleep(99)", python=True)
    run = runner(deed("a.data"), "--plugin_path", plugin_folder(script), "--memory_limit", 64)
    assert run.status == 2
    assert "did not start: it was stopped for holding more than 64 MiB" in run.stderr


@pytest.mark.slow
def test_memory_is_limited_by_default(runner, deed):
    run = runner(deed("a.data", "gorge"), "--plugin_path", MOCK, "--timeout", 600, timeout=700)
    assert run.messages["a.data"].startswith("Plugin crashed: it was stopped for")


def test_a_plugin_that_takes_the_last_memory_is_stopped(deed, mock, write, own_mounts):
    meminfo = write("meminfo", "MemTotal: 16000000 kB\nMemAvailable: 500000 kB\n")
    mount = f'mount --bind {meminfo} /proc/meminfo && exec "$@"'
    words = RUNNER, deed("a.data", "gorge"), "--plugin_path", mock, "--timeout", 60
    run = run_command(*own_mounts, "sh", "-c", mount, "sh", *words)
    assert "stopped for taking the last of the machine's memory" in run.messages["a.data"]


@pytest.mark.parametrize(
    ("plugin", "processes"), [("classic", 3), ("mock", 4), ("plain", 3)], indirect=["plugin"]
)
def test_what_a_plugin_started_dies_with_a_killed_runner(deed, plugin, processes, descendants):
    words = deed("a.data", "child-hang"), "--plugin_path", plugin, "--timeout", "0", "--jobs", "1"
    with runner_at_a_terminal(*words):
        assert eventually(lambda: len(descendants()) >= processes)
    assert eventually(lambda: not descendants())


@each_plugin("classic", "mock")
def test_the_orphans_of_crashes_do_not_pile_up(runner, deed, plugin):
    crashes = [deed(f"{number}.data", "child-crash") for number in range(5)]
    count = deed("z.data", "count-orphans", result=0)
    run = runner(*crashes, count, "--plugin_path", plugin, "--jobs", 1)
    assert run.messages["z.data"] == ""


def test_a_stuck_supervisor_times_out(runner, deed, mock):
    run = runner(deed("a.data", "stop-supervisor"), "--plugin_path", mock, "--timeout", "0.2")
    assert run.messages["a.data"].startswith("Plugin timed out")


@each_plugin("mock", "plain")
def test_a_failure_that_passes_alone_still_fails_as_order_dependent(runner, deed, plugin):
    cases = deed("a.data", "poison"), deed("b.data"), deed("c.data", result=1)
    run = runner(*cases, "--plugin_path", plugin, "--jobs", 1)
    assert run.verdicts == {"a.data": "PASS", "b.data": "FAIL", "c.data": "FAIL"}
    assert "order-dependent" in run.messages["b.data"]
    assert "order-dependent" not in run.messages["c.data"]


@each_plugin("classic", "mock", "plain")
def test_only_a_refusal_satisfies_an_expected_error(runner, deed, plugin):
    cases = [deed(f"{word}.data", word, error="") for word in ("crash", "exit", "ran", "reject")]
    assert runner(*cases, "--plugin_path", plugin).verdicts == {
        "crash.data": "ERROR",
        "exit.data": "ERROR",
        "ran.data": "FAIL",
        "reject.data": "PASS",
    }


@each_plugin("classic", "mock", "plain")
def test_refusing_everything_passes_nothing(runner, deed, plugin):
    cases = deed("a.data", error=""), deed("b.data", result=7, can_refuse="")
    run = runner(*cases, "--plugin_path", plugin, "--plugin_options", "--refuse")
    assert run.verdicts == {"a.data": "ERROR", "b.data": "ERROR"}
    assert "fails a trivial valid program too" in run.messages["a.data"]


@pytest.mark.parametrize("program", ["/bin/false", "/bin/true"])
def test_a_program_that_is_no_plugin_passes_nothing(runner, deed, program):
    run = runner(deed("a.data", error=""), deed("b.data", result=0), "--plugin_path", program)
    assert run.verdicts == {"a.data": "ERROR", "b.data": "ERROR"}


@pytest.mark.parametrize(
    ("output", "result"),
    [("3 garbage", 3), ("failed", 0xFA), ("", 0), ("3\\n3", 3), ("3\\0", 3), ("1" + "0" * 16, 0)],
)
def test_output_that_is_more_or_less_than_a_number_is_an_error(
    runner, deed, fake_plugin, output, result
):
    run = runner(deed("a.data", result=result), "--plugin_path", fake_plugin(f"printf '{output}'"))
    assert run.verdicts == {"a.data": "ERROR"}
    assert "could not be parsed into a valid number" in run.messages["a.data"]


def test_printing_zero_does_not_satisfy_an_expected_error(runner, deed, fake_plugin):
    run = runner(deed("a.data", error="bad"), "--plugin_path", fake_plugin("echo 0"))
    assert run.verdicts == {"a.data": "FAIL"}


@pytest.mark.parametrize(
    "death",
    [
        "echo \"thread 'main' panicked at src/vm.rs:3\" >&2; exit 101",
        "echo '==1==ERROR: AddressSanitizer: heap-buffer-overflow' >&2; exit 1",
        "echo 'Traceback (most recent call last):' >&2; exit 1",
        "echo 'vm.c:3:7: runtime error: shift exponent 64 is too large' >&2; exit 1",
        "echo 'panic: runtime error'; echo 'goroutine 1 [running]:'; exit 2",
        "exit 139",
    ],
)
def test_a_crash_with_an_ordinary_exit_is_no_refusal(runner, deed, fake_plugin, death):
    plugin = fake_plugin(f'[ -n "$1" ] || {{ echo 2a; exit; }}\n{death}')
    run = runner(deed("a.data", "memory", error=""), "--plugin_path", plugin)
    assert run.verdicts == {"a.data": "ERROR"}
    assert run.messages["a.data"].startswith("Plugin crashed")


@pytest.mark.parametrize(
    "script",
    ["echo 7", "head -c 500000 /dev/zero >&2; printf '%200000s'; cat >/dev/null; echo 7"],
    ids=["never reads", "writes before it reads"],
)
def test_a_program_larger_than_a_pipe_cannot_block_the_runner(runner, case, fake_plugin, script):
    large = case("a.data", "mov r0, 7; " * 20000 + "exit", result=7)
    assert runner(large, "--plugin_path", fake_plugin(script)).verdicts == {"a.data": "PASS"}


@pytest.mark.parametrize("script", ["exec yes", "exec yes >&2"])
def test_endless_output_takes_bounded_memory(deed, fake_plugin, script):
    words = [deed("a.data"), "--plugin_path", fake_plugin(script), "--timeout", "1"]
    done, kilobytes = run_with_peak_memory(*words)
    assert b"ERROR: " in done.output
    assert len(done.output) < 20_000
    assert kilobytes < 150 * 1024


@contextmanager
def runner_at_a_terminal(*arguments):
    """A runner that leads its process group, so that a signal reaches what Ctrl-C would."""
    words = [RUNNER, *arguments]
    with subprocess.Popen(words, stdout=subprocess.PIPE, start_new_session=True) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("plugin", "processes"), [("classic", 2), ("mock", 3), ("plain", 2)], indirect=["plugin"]
)
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_ends_the_runner_and_its_plugins(deed, plugin, processes, descendants, number):
    words = deed("a.data", "hang"), "--plugin_path", plugin, "--timeout", "0"
    with runner_at_a_terminal(*words) as process:
        assert eventually(lambda: len(descendants()) >= processes)
        os.killpg(process.pid, number)
        assert process.wait(20) == -number


def test_ctrl_c_also_ends_what_a_plugin_started(deed, fake_plugin, descendants):
    plugin = fake_plugin("trap '' INT TERM; setsid sleep 1000 & sleep 1000 & wait")
    with runner_at_a_terminal(deed("a.data"), "--plugin_path", plugin) as process:
        assert eventually(lambda: len(descendants()) >= 4)
        os.killpg(process.pid, signal.SIGINT)
        assert b"Stopped early: interrupted." in process.communicate(timeout=20)[0]
    assert descendants() == []


@pytest.mark.parametrize(
    ("plugin", "option", "message"),
    [
        ("mock", "--unavailable", "the mock cannot run here"),
        ("mock", "--misspelt", "--misspelt"),
        ("plain", "--from-the-future", "speaks stream protocol 99; this runner speaks 1"),
    ],
    indirect=["plugin"],
)
def test_a_plugin_that_cannot_run_says_so_once(runner, deed, plugin, option, message):
    cases = deed("a.data"), deed("b.data")
    run = runner(*cases, "--plugin_path", plugin, "--plugin_options", option)
    assert (run.status, run.stdout, run.stderr.count(message)) == (2, "", 1)


@pytest.mark.parametrize("script", ["echo 'no libvm.so' >&2; exit 1", "echo 'no libvm.so, sorry'"])
def test_a_stream_plugin_that_never_greets_is_quoted(
    runner, deed, fake_plugin, plugin_folder, script
):
    run = runner(deed("a.data"), "--plugin_path", plugin_folder(fake_plugin(script)))
    assert run.status == 2
    assert "did not start" in run.stderr
    assert "no libvm.so" in run.stderr
