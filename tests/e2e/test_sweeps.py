"""The .sweep format: what a file expands to, how its cases are named, and its errors."""

import re

import pytest

from conftest import RESULT_LINE

HEADER = "version 1\ndialect ebpf\n"
SHIFTS = HEADER + (
    "list counts 1 31 32\n"
    "sweep operation\n"
    "    each form lsh*-imm  # both widths\n"
    "    with imm $counts\n"
    "    with left 5 -1\n"
    "    cause `{form}` by a constant\n"
)


def labels(run):
    return [name.partition(".sweep:")[2] for _, name, _ in RESULT_LINE.findall(run.stdout)]


def test_each_names_cases_and_refusable_points_stand_apart(runner, write):
    path = write("a.sweep", SHIFTS)
    run = runner("--debug", path)
    assert (run.status, labels(run)) == (0, ["lsh32-imm", "lsh32-imm/refusable", "lsh-imm"])
    cases = run.stderr.split("Test file: ")[1:]
    counts = [re.findall(r"^lsh(?:32)? %r6, (\w+)", case, re.MULTILINE) for case in cases]
    assert counts == [["1", "1", "31", "31"], ["32", "32"], ["1", "1", "31", "31", "32", "32"]]
    assert ["-- can refuse" in case for case in cases] == [False, True, False]


@pytest.mark.parametrize(
    ("label", "selected"),
    [
        ("lsh32-imm", ["lsh32-imm"]),
        ("lsh32-imm/", ["lsh32-imm/refusable"]),
        ("lsh-imm/with/imm=31/left=5", ["lsh-imm/with/imm=31/left=5"]),
        (
            "lsh32-imm/refusable/with/",
            [f"lsh32-imm/refusable/with/imm=32/left={left}" for left in (5, -1)],
        ),
    ],
)
def test_a_label_selects_a_case_or_its_parts(runner, write, label, selected):
    run = runner(f"{write('a.sweep', SHIFTS)}:{label}")
    assert (run.status, labels(run)) == (0, selected)


@pytest.mark.parametrize("label", ["lsh", "lsh-imm/with/imm=2/left=5", "lsh32-imm/with/imm=32/"])
def test_a_label_that_selects_nothing_is_an_error(runner, write, label):
    run = runner(f"{write('a.sweep', SHIFTS)}:{label}")
    assert run.status != 0
    assert f"has no case '{label}'" in run.stdout


def test_the_summary_names_the_operands_that_fail(runner, write, fake_plugin, require_plugin):
    # `lsh %r6, 31` becomes `lsh %r6, 30`.
    plugin = fake_plugin(
        f"sed 's/67  06  00  00  1f/67  06  00  00  1e/g' | {require_plugin('model')} \"$@\""
    )
    path = write("a.sweep", SHIFTS)
    run = runner("--plugin_path", plugin, path)
    example = f"{path}:lsh-imm/with/imm=31/left=5"
    assert f"`lsh` by a constant: 1 case, {example}\n" in run.stdout
    assert runner("--plugin_path", plugin, example).status == 1
    assert runner("--plugin_path", plugin, example.replace("imm=31", "imm=1")).status == 0


@pytest.mark.parametrize(
    "saved",
    ["\ufeff" + SHIFTS, SHIFTS.replace("\n", "\r\n"), SHIFTS.replace(" ", "\t"), SHIFTS.rstrip()],
)
def test_the_way_a_file_is_saved_changes_no_program(runner, write, saved):
    def programs(text):
        run = runner("--debug", write("a.sweep", text.encode()))
        return re.findall(r"-- asm.*?-- result\n\w+", run.stderr, re.DOTALL)

    assert len(programs(SHIFTS)) == 3
    assert programs(saved) == programs(SHIFTS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dialect ebpf", "1: a sweep file starts with 'version 1'"),
        ("version 2", "1: this runner reads version 1 of the sweep format, not 2"),
        ("version 1; dialect wasm", "2: unknown instruction set 'wasm'"),
        ("*sweep operations", "3: unknown template 'operations'"),
        ("*each form alu", "3: 'each' belongs under a 'sweep' line"),
        ("*sweep operation; each form addd", "4: 'addd' selects no instruction"),
        ("*sweep operation; each form exit", "4: 'operation' cannot test exit"),
        ("*sweep operation; each form alu; each dst r11", "5: dst 'r11' is not from r0 to r10"),
        ("*sweep operation; each form alu; with left $none", "5: no list 'none' stands above"),
        ("*sweep operation; each form alu; with left 1; each imm 1", "6: put every 'each' before"),
        ("*sweep operation; each form neg; each dst r10", "3: no combination of these values"),
        ("*sweep operation; each form neg; sweep operation; each form neg", "5: neg: an earlier"),
        (
            "*sweep operation; each form add-imm; each imm 1..9; each right 1; "
            "sweep jump; each form ja; sweep operation; each form add-???; each imm 9",
            "9: add-imm/imm=9: an earlier",
        ),
        ("*sweep flaw; each form neg; each value 1; each flaw dst", "6: put 'flaw' before 'value'"),
        ("*sweep operation; each form neg; dialect sbpf-v0", "5: name every dialect before"),
        (
            "*sweep operation; each form alu; each left 0..4095; each right 0..4095",
            "3: the sweep has",
        ),
    ],
)
def test_an_error_names_its_line_and_cause(runner, write, text, message):
    path = write("a.sweep", text.replace("*", HEADER).replace("; ", "\n"))
    run = runner(path)
    assert run.status != 0
    assert f"{path}:{message}" in run.stdout


def test_a_value_that_is_taken_away_can_be_given_again(runner, write):
    path = write("a.sweep", HEADER + "sweep operation\neach form neg\neach left 1..4 !2..3 3 1")
    assert labels(runner(path)) == ["neg/left=1", "neg/left=3", "neg/left=4"]


def test_an_ignored_axis_keeps_no_value_of_an_earlier_form(runner, write):
    path = write("a.sweep", HEADER + "sweep packet\neach form ldindb ldabsh\neach src r2 r6")
    assert labels(runner(path)) == ["ldindb/src=r2", "ldabsh"]


def test_a_cause_cannot_open_a_section_of_an_exported_file(runner, write, tmp_path):
    path = write("a.sweep", HEADER + "sweep operation\neach form neg\ncause -- error")
    runner("export", path, "--output", tmp_path / "out")
    assert "-- cause\nerror\n-- asm\n" in (tmp_path / "out/a-neg.data").read_text()
