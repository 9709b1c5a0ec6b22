"""`make install` into a staging folder, and what a user then does with it."""

import os
import re

import pytest
from installation import install_at, make_from_build, shell_blocks, user_environment

from conftest import BUILD, ROOT, RUNNER, run_command

RETURNS_7 = "mov r0, 7; exit"
# The archives of a sanitized build need the same compiler and flags.
CC, CFLAGS = os.environ.get("CC", "cc"), os.environ.get("CFLAGS", "")
COMPILERS = {"c": CC, "c++": "clang++" if "clang" in CC else "c++"}


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    stage = tmp_path_factory.mktemp("stage")
    done = make_from_build("install", PREFIX="/opt/lockstep", DESTDIR=stage)
    assert done.status == 0, done.stderr
    return stage


@pytest.fixture
def prefix(stage):
    return stage / "opt/lockstep"


@pytest.fixture
def shell(stage, prefix, tmp_path):
    """shell(script) runs in an empty folder, as a user of the staged copy. It must succeed."""

    def run(script):
        environment = user_environment(
            PATH=f"{prefix}/bin:{os.environ['PATH']}",
            PKG_CONFIG_PATH=prefix / "lib/pkgconfig",
            PKG_CONFIG_SYSROOT_DIR=stage,
            LD_LIBRARY_PATH=prefix / "lib",
        )
        done = run_command("bash", "-ec", script, cwd=tmp_path, env=environment)
        assert done.status == 0, done.stderr
        return done.stdout

    return run


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def test_nothing_leads_back_to_the_checkout_or_the_staging_folder(stage, prefix):
    links = {path.name: os.readlink(path) for path in stage.rglob("*") if path.is_symlink()}
    assert links["liblockstep.so"] == "liblockstep.so.0"
    assert not any("/" in target for target in links.values())
    for path in (prefix / "lib/pkgconfig").iterdir():
        assert path.read_text().startswith("prefix=/opt/lockstep\n")
    assert all(path.lstat().st_mode & 0o004 for path in stage.rglob("*"))


def test_the_installed_suite_has_every_case_and_none_of_the_projects_own_tests(prefix):
    installed = files_under(prefix / "share/lockstep/tests")
    ignored = [marker.parent for marker in (ROOT / "tests").rglob(".lockstep-ignore")]
    extensions = re.findall(
        r'{"(\.\w+)", (?:true|false),', (ROOT / "isa/table/harnesses.c").read_text()
    )
    cases = {
        name
        for name in files_under(ROOT / "tests")
        if name.endswith(tuple(extensions))
        and not any((ROOT / "tests" / name).is_relative_to(folder) for folder in ignored)
    }
    assert len(cases) > 400
    assert cases <= installed
    assert not [name for name in installed if name.endswith((".c", ".mk", ".py", ".sh"))]


def test_the_runner_finds_its_own_plugins_and_suite(shell, prefix):
    report = shell("runner --plugin_path model --include_regex '^neg.*data$'")
    assert f'PASS: "{prefix}/share/lockstep/tests/ebpf/alu64/neg.data"' in report
    assert files_under(prefix / "lib/lockstep") == files_under(BUILD / "lib/lockstep")
    listed = [line.split()[0] for line in shell("runner plugins").splitlines()]
    assert listed == sorted(path.parent.name for path in ROOT.glob("plugins/*/plugin.mk"))
    assert (prefix / "share/lockstep/ubpf/known-failures-jit.txt").exists()


@pytest.mark.parametrize("language", COMPILERS)
@pytest.mark.parametrize("is_static", [False, True])
def test_the_example_builds_against_the_installed_library(shell, case, prefix, language, is_static):
    case("cases/right.data", RETURNS_7, result=7)
    case("cases/wrong.data", RETURNS_7, result=8)
    libraries = "$(pkg-config --libs lockstep)"
    if is_static:
        libraries = "-Wl,-Bstatic $(pkg-config --static --libs lockstep) -Wl,-Bdynamic"
    shell(
        f"{COMPILERS[language]} {CFLAGS} -Wall -Wextra -Werror $(pkg-config --cflags lockstep) "
        f"-x {language} {prefix}/share/doc/lockstep/docs/example.c {libraries}"
    )
    assert ("liblockstep.so.0" not in shell("readelf --dynamic a.out")) == is_static
    assert re.fullmatch(
        r"cases/wrong.data: .* 7 expected 8\n1 passed\n1\n", shell("./a.out cases || echo $?")
    )


@pytest.mark.parametrize("listing", ["-D liblockstep.so", "-g liblockstep.a"])
def test_only_the_headers_functions_are_exported(shell, prefix, listing):
    header = (prefix / "include/lockstep.h").read_text()
    declared = set(re.findall(r"^(?!typedef)\w.*\b(lockstep_\w+)\(", header, re.MULTILINE))
    symbols = shell(f"cd {prefix}/lib && nm --defined-only {listing}")
    assert "lockstep_run" in declared
    assert set(re.findall(r"^\w+ \w (.*)$", symbols, re.MULTILINE)) == declared


def test_the_template_builds_against_the_installed_sdk_as_the_manual_shows(shell, case):
    case("add.data", "mov32 r0, 40; add32 r0, 2; exit", result=42)
    (commands,) = shell_blocks("docs/installing.md", "A plugin outside the checkout")
    report = shell(f'cc() {{ command {CC} {CFLAGS} "$@"; }}\n{commands}')
    assert "Tiny VM 1.0" in report
    assert "Passed 1 out of 1 tests." in report


def test_the_man_page_has_every_command_and_flag(shell, prefix):
    page = shell(f"MANWIDTH=999 LC_ALL=C man --warnings=w -M {prefix}/share/man runner 2>warnings")
    assert shell("cat warnings") == ""
    overview = run_command(RUNNER, "--help").stdout.split("\n\n")[2]
    commands = re.findall(r"^  (\S+) ", overview, re.MULTILINE)
    assert "fuzz" in commands
    for command in commands:
        words = run_command(RUNNER, command, "--help").stdout.split()
        words.remove("Flags:")
        assert " ".join(words[1:]) in " ".join(page.split())


def test_a_new_install_drops_old_files_and_uninstall_keeps_the_users(tmp_path, write):
    prefix = install_at(tmp_path / "my prefix")
    environment = user_environment(PKG_CONFIG_PATH=prefix / "lib/pkgconfig")
    flags = run_command("pkg-config", "--cflags", "lockstep", env=environment).stdout
    assert flags.strip() == f"-I{tmp_path}/my\\ prefix/include"
    dropped = write("my prefix/share/lockstep/tests/dropped.data", "")
    with (prefix / "share/lockstep/installed-files.txt").open("a") as listed:
        listed.write("share/lockstep/tests/dropped.data\n")
    write("my prefix/lib/lockstep/mine/plugin.json", "{}")
    install_at(prefix)
    assert not dropped.exists()
    assert make_from_build("uninstall", PREFIX=prefix).status == 0
    assert files_under(prefix) == {"lib/lockstep/mine/plugin.json"}
    assert not (prefix / "share/lockstep").exists()
    assert "has put nothing in" in make_from_build("uninstall", PREFIX=prefix).stderr


def test_a_folder_of_the_prefix_may_be_a_link(tmp_path):
    (tmp_path / "man").mkdir()
    (tmp_path / "share").mkdir()
    (tmp_path / "share/man").symlink_to("../man")
    install_at(tmp_path)
    assert (tmp_path / "man/man1/runner.1").exists()


def test_another_programs_file_is_not_replaced(tmp_path, write):
    other = write("bin/runner", "another runner")
    done = make_from_build("install", PREFIX=tmp_path)
    assert done.status != 0
    assert f"{other} was not put there by make install" in done.stderr
    assert (files_under(tmp_path), other.read_text()) == ({"bin/runner"}, "another runner")


@pytest.mark.parametrize("prefix", ["", "out", "~/.local", "/it's", "/a#b"])
def test_an_unusable_prefix_is_refused(prefix, tmp_path):
    done = make_from_build("install", PREFIX=prefix, DESTDIR=f"{tmp_path}/")
    assert "PREFIX must start with /" in done.stderr
    assert (done.status, files_under(tmp_path)) == (2, set())
