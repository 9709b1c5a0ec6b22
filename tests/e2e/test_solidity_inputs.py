"""What solc-diff and the solidity harness read: imports, limits, and files as people save them."""

import os
import re

import pytest

from conftest import RUNNER, limit_resources, run_command

SECRET = "contract Secret {} // the password"
MIB = 1 << 20


@pytest.fixture
def echo(fake_plugin):
    """A "compiler" that refuses everything, with the names and texts of the sources it was sent."""
    return fake_plugin(
        r"""
        import json, sys
        if sys.argv[1] == "--version":
            sys.exit(print("Version: 0.8.30"))
        sources = json.load(sys.stdin)["sources"]
        said = " ".join(f"<{name}> {source['content'][:60]!r}" for name, source in sources.items())
        print(json.dumps({"errors": [{"severity": "error", "type": "TypeError", "message": said}]}))
        """,
        name="a 100% solc/solc",
        python=True,
    )


@pytest.fixture
def diff(echo):
    def run(*arguments, **options):
        flags = ("--solc", echo, "--build", "legacy", "--sequences", 0)
        return run_command(RUNNER, "solc-diff", *arguments, *flags, **options)

    return run


def sources_sent(done):
    return re.findall(r"<(.*?)>", done.stdout)


def test_imports_are_found_in_the_project_and_do_not_name_its_place(diff, write):
    write("pro ject/foundry.toml", "")
    write("pro ject/lib/std/a.sol", 'import "./b.sol";')
    write("pro ject/lib/std/b.sol", "")
    write("pro ject/shared/ü.sol", 'import "../src/main.sol";')
    main = write("pro ject/src/main.sol", 'import "std/a.sol"; import {U} from "../shared/ü.sol";')
    assert sources_sent(diff(main)) == ["/src/main.sol", "std/a.sol", "/shared/ü.sol", "std/b.sol"]


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("../secret.sol", "outside the project"),
        ("secret.sol", "outside the project"),
        ("./link.sol", "outside the project"),
        ("{top}/secret.sol", "absolute"),
        ("./notes.txt", "not a .sol file"),
        ("./notes.sol", "not a .sol file"),
        ("./pipe.sol", "not a .sol file"),
        ("./loop.sol", "levels of symbolic links"),
        ("./\\x2e./secret.sol", "without escapes"),
    ],
)
def test_an_import_brings_nothing_from_elsewhere(diff, write, tmp_path, path, cause):
    main = write("project/main.sol", f'import "{path.format(top=tmp_path)}";')
    (main.parent / "link.sol").symlink_to(write("secret.sol", SECRET))
    (main.parent / "notes.sol").symlink_to(write("project/notes.txt", SECRET))
    (main.parent / "loop.sol").symlink_to("loop.sol")
    os.mkfifo(main.parent / "pipe.sol")
    done = diff(main)
    assert done.status == 2
    assert cause in done.stderr
    assert "password" not in done.stdout + done.stderr


def test_an_unclosed_import_is_left_to_the_compiler(diff, write):
    assert sources_sent(diff(write("a.sol", 'import "./b.sol;\n'))) == ["a.sol"]


def test_the_current_folder_is_a_project(diff, write, tmp_path):
    write("secret.sol", SECRET)
    main = write("project/main.sol", 'import "../secret.sol";')
    assert sources_sent(diff(main, cwd=tmp_path)) == ["/project/main.sol", "/secret.sol"]


def test_a_test_file_imports_only_from_its_tree(runner, echo, write):
    write("secret.sol", SECRET)
    test = write("tree/a.sol", 'import "../secret.sol";')
    options = "--solc " + str(echo).replace("%", "%25").replace(" ", "%20")
    done = runner(test.parent, "--plugin_path", "solc", "--plugin_options", options)
    assert done.verdicts == {"a.sol": "ERROR"}
    assert "outside the test tree" in done.messages["a.sol"]


def test_links_do_not_lead_out_of_a_folder(diff, write, tmp_path):
    folder = write("crashes/own.sol", "contract Own {}").parent
    (folder / "link.sol").symlink_to(write("elsewhere/secret.sol", SECRET))
    (folder / "inner").symlink_to(tmp_path / "elsewhere")
    (folder / "loop").symlink_to("loop")
    done = diff(folder, "--verbose")
    assert sources_sent(done) == ["own.sol"]
    assert "3 other files" in done.stdout


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_file_may_have_any_line_ending_and_a_byte_order_mark(diff, tmp_path, ending):
    lines = ["\ufeff==== Source: a.sol ====", "contract A {}", "==== Source: b=c.sol ===="]
    lines += ['import "a.sol"; // import "no.sol";', "\t// ---- lockstep 1", "// call 1"]
    (tmp_path / "a.sol").write_bytes(ending.join(lines).encode())
    done = diff(tmp_path / "a.sol")
    assert sources_sent(done) == ["b=c.sol", "a.sol"]
    assert "lockstep" not in done.stdout.split("says:")[1].split("COMPILE_ERROR")[0]


CALLS = "{}\n// ---- lockstep 1\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a" * (4 * MIB + 1), "4 MiB"),
        ("".join(f"==== Source: {n} ====\n" for n in range(4097)), "more than 4096 sources"),
        ("==== Source: a ====\n==== Source: a ====\n", "two sources are named 'a'"),
        (f"==== Source: {'a' * 1025} ====\n", "longer than 1024 bytes"),
        (CALLS + "// call\n" * 50_001, "more than 50000 calls"),
        (CALLS + "".join(f"// builds yul+opt+runs={n}\n" for n in range(1, 66)), "than 64 builds"),
        (CALLS + "// random 10001", "from 0 to 10000"),
        (CALLS + "// call f(\0)", "NUL bytes"),
    ],
    ids=["size", "sources", "namesakes", "name", "calls", "builds", "sequences", "NUL"],
)
def test_past_a_limit_the_cause_is_named(diff, write, text, cause):
    done = diff(write("a.sol", text), preexec_fn=limit_resources)
    assert done.status == 2
    assert cause in done.stderr


@pytest.mark.parametrize(
    "piece",
    ["(", "{", "datasize(", "let x := datasize(x) ", "function() a ", "import "],
)
def test_a_source_of_the_largest_size_reaches_the_compiler(echo, write, piece):
    is_yul = "datasize" in piece
    source = write("a.sol", ("{ " if is_yul else "a ") + piece * (4 * MIB // len(piece) - 2))
    flags = ("--solc", echo, "--build", "yul" if is_yul else "legacy", "--sequences", 0)
    assert sources_sent(
        run_command(RUNNER, "solc-diff", source, *flags, preexec_fn=limit_resources)
    )
