"""Links, and the many names of one file."""

import itertools

import pytest


@pytest.fixture
def passing(case):
    return lambda name: case(name, "mov r0, 1; exit", result=1)


def test_only_naming_a_link_itself_follows_it_out(runner, case, passing, tmp_path):
    passing("tree/a.data")
    passing("outside/good.data")
    case("outside/bad.data", "mov r0, 1; exit", result=2)
    (tmp_path / "tree/link").symlink_to("../outside")
    assert runner("tree", "tree/link/good.data", cwd=tmp_path).verdicts["link"] == "ERROR"
    followed = runner("tree", "tree/link/", cwd=tmp_path).verdicts
    assert followed == {"a.data": "PASS", "bad.data": "FAIL", "good.data": "PASS"}


def test_folders_that_all_link_to_each_other_are_soon_searched(runner, passing, tmp_path):
    for number in range(14):
        passing(f"{number}/a.data")
    for here, there in itertools.permutations(range(14), 2):
        (tmp_path / f"{here}/to-{there}").symlink_to(f"../{there}")
    assert runner(tmp_path).stdout.count("PASS: ") <= 14 * 14


@pytest.mark.parametrize("operand", ["t//", "t/.", "t/./a.data", ".//t"])
@pytest.mark.parametrize("entry", ["t/a.data", "./t/./a.data"])
def test_a_known_failure_matches_any_spelling(runner, passing, write, tmp_path, operand, entry):
    passing("t/a.data")
    done = runner(operand, "--expected_failures", write("known", entry), cwd=tmp_path)
    assert "take it off that list" in done.messages["a.data"]


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("plain --json plain", "would overwrite"),
        ("--test_file_path plain --html ./plain", "would overwrite"),
        (". --junit link", "would overwrite the test"),
        ("a.data --json out --junit ./out", "both name"),
        ("a.data --json - --junit /dev/stdout", "both name"),
    ],
)
def test_a_report_replaces_no_test_and_no_other_report(runner, passing, tmp_path, words, complaint):
    texts = {path: path.read_text() for path in (passing("plain"), passing("a.data"))}
    (tmp_path / "link").symlink_to("a.data")
    done = runner(*words.split(), cwd=tmp_path)
    assert (done.status, complaint in done.stderr) == (2, True)
    assert all(path.read_text() == text for path, text in texts.items())


def test_a_large_included_file_is_read_whatever_the_jobs(runner, write, tmp_path):
    write("memory.txt", "00 " * 2_000_000)
    for name in "abc":
        write(f"{name}.data", "-- asm\nmov r0, r2\nexit\n-- mem @ memory.txt\n-- result\n2000000\n")
    assert runner(tmp_path, "--jobs", 3).verdicts == {f"{name}.data": "PASS" for name in "abc"}
