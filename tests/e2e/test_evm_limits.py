"""The EVM's files at their limits and past them, in 1 GiB of memory and in linear time."""

import json

import pytest

from conftest import limit_resources

CHECKED = "-- expect\nstatus success\n"
ENDLESS_GAS = f"-- settings\nfork Prague\n-- block\ngas_limit {2**62}\n-- call\ngas {2**62}\n"

PAST_A_LIMIT = {
    "at most 20000 sections": lambda: "-- call\n" * 20_001,
    "at most 500000 words": lambda: "-- call\ndata" + " 1" * 500_000,
    "at most 16 MiB of text": lambda: "-- code\n0x" + "00" * 2**23,
    "at most 1000000 instructions": lambda: "-- code\n" + "GAS " * 1_000_001,
    "1000000 instructions and labels": lambda: "-- code\nadd(" + "1," * 1_000_001,
}
WITHIN_THE_LIMITS = {
    "transactions": lambda: "-- call\n" * 19_999,
    "accounts": lambda: "".join(f"-- account {n}\nnonce 1\n" for n in range(2**16, 2**16 + 19_999)),
    "slots": lambda: "-- account\n" + "".join(f"storage {n} = 1\n" for n in range(120_000)),
    "labels": lambda: "-- code\nSTOP\n" + "".join(f"l{n}:\n" for n in range(200_000)),
}


@pytest.fixture
def run(runner, write):
    def run_file(text, *words, name="a.evm"):
        path = write(name, text.encode())
        return runner(*words, path, "--timeout", 100, "--jobs", 1, preexec_fn=limit_resources)

    return run_file


@pytest.mark.parametrize("message", PAST_A_LIMIT)
def test_a_case_past_a_limit_is_refused(run, message):
    done = run(PAST_A_LIMIT[message]())
    assert done.verdicts == {"a.evm": "ERROR"} and message in done.messages["a.evm"]


@pytest.mark.parametrize("many", WITHIN_THE_LIMITS)
def test_a_case_within_the_limits_runs(run, many):
    assert run(WITHIN_THE_LIMITS[many]() + CHECKED).verdicts == {"a.evm": "PASS"}


@pytest.mark.slow
def test_the_cases_of_a_file_do_not_pile_up(run):
    cases = "".join(f"-- case {n}\n" for n in range(3000))
    done = run(f"-- call\ndata 0x{'00' * 100_000}\n{CHECKED}{cases}", "--include_regex", ":2999")
    assert "Passed 1 out of 1 " in done.stdout


@pytest.mark.slow
def test_a_file_has_at_most_a_million_cases(run):
    done = run("-- call\n" + "".join(f"-- case {n}\n" for n in range(1_000_001)))
    assert "a.evm:1000002: a file has at most 1000000 cases" in done.stdout


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("mstore(0x40000000, 1)", "memory passes the model's limit of 1 GiB"),
        ("top: JUMPDEST tstore(gas(), 1) jump(top)", "limit of 2,000,000 changes"),
        ("top: JUMPDEST log0(0, 1000) jump(top)", "logs pass the model's limit of 32 MiB"),
        ("mstore(64, 0x200000) call(gas(), 5, 0, 0, 96, 0, 0)", "modulus passes the model's limit"),
    ],
)
def test_the_model_gives_up_before_gas_buys_all_memory(run, code, message):
    done = run(f"{ENDLESS_GAS}-- code\n{code}\n{CHECKED}")
    assert done.verdicts == {"a.evm": "FAIL"} and message in done.messages["a.evm"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lambda: json.dumps({"t": {"pre": [0] * 3_000_000}}), "more values than the limit"),
        (lambda: '{"t": {"pre": ' + "[" * 1_000_000, "maximum parsing depth"),
        (lambda: '{"t": {"_info": ' + "[" * 1_000_000, "not JSON"),
        (lambda: '{"t": {"_info": [\n"]\\"",\n{}\n],\n"pre": {,}}}', "a.json:5: not JSON"),
        (lambda: " \ufeff{}", "not JSON"),
        (lambda: '{"t": {"_info": , "pre": {}}}', "not JSON"),
        (lambda: '{"t": {"pre": {}, "pre": {}}}', "duplicate object key"),
    ],
)
def test_a_state_test_that_is_too_large_or_malformed_is_an_error(run, text, message):
    done = run(text(), name="a.json")
    assert done.verdicts == {"a.json": "ERROR"} and message in done.messages["a.json"]
