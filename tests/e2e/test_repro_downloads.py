"""list-repros and the download commands, against stand-ins."""

import base64
import gzip
import os
import shutil
import signal
import subprocess
import threading
import time

import pytest
from octane_mock import User, redirect, serving, stall

from conftest import BUILD, RUNNER, run_command

HTTP_GET = BUILD / "lib/lockstep/http-get"
pytestmark = pytest.mark.skipif(not HTTP_GET.exists(), reason="built without libcurl")
FETCH_A = ("download-fixture", "a", "-l", "instr")
FETCH_ALL = ("download-fixtures", "-n", "instr")
A_FIX = "downloads/inputs/a.fix"


@pytest.fixture
def octane():
    with serving() as server:
        yield server


@pytest.fixture
def user(tmp_path, octane):
    return User(tmp_path, octane.url)


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    path = tmp_path_factory.mktemp("tls") / "loopback.pem"
    request = "openssl req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256"
    names = "-subj /CN=loopback -addext subjectAltName=IP:127.0.0.1"
    done = run_command(*request.split(), *names.split(), "-keyout", "-")
    assert done.status == 0, done.stderr
    path.write_bytes(done.output)
    return path


@pytest.fixture
def secure(certificate, user):
    with serving(certificate=certificate) as server:
        user.environment.update(OCTANE_API_ORIGIN=server.url, SSL_CERT_FILE=str(certificate))
        yield server


def rows(done):
    return [line.split() for line in done.stdout.splitlines()]


def test_lineages_are_listed_with_their_counts(user, octane):
    octane.index["active_lineages"] = ["txn", "idle"]
    octane.bug("a", summary="a NUL \0 and a seed", seed=2**64 - 1)
    octane.bug("b", validation_statuses=["fixed", "reproducible"])
    octane.index["bugs"].append({"bug_hash": "c", "target_name": "txn", "status": "crash_oom"})
    done = user("list-repros", OCTANE_BUNDLE_ID="x&y z")
    assert done.status == 0
    assert "Bundle ID: bundle-1" in done.stdout
    assert rows(done)[3:6] == [["idle", "0", "0"], ["instr", "2", "1"], ["txn", "1", "1"]]
    assert octane.requests[0].query == {
        "include_fixed": "true",
        "statuses": "reproducible,crash_reproducible,crash_timeout,crash_leak,crash_oom,crash_asan",
        "bundle_id": "x&y z",
    }


def test_a_lineage_is_listed_newest_first(user, octane):
    octane.bug("undated")
    octane.bug("old", created_at="2026-01-02T03:04:05.678Z", validation_statuses=["fixed"])
    octane.bug("new", created_at="2026-03-01T00:00:00+00:00")
    octane.bug("other", lineage="txn")
    done = user("list-repros", "-l", "instr")
    assert rows(done)[3:7] == [
        ["new", "1", "Yes", "2026-03-01", "00:00:00"],
        ["old", "1", "No", "2026-01-02", "03:04:05"],
        ["undated", "1", "Yes", "N/A"],
        [],
    ]
    assert octane.requests[0].query["lineages"] == "instr"
    done = user("list-repros", "-l", "typo")
    assert (done.status, "no lineage 'typo'" in done.stderr) == (2, True)


def test_the_origin_has_no_default(user, octane):
    del user.environment["OCTANE_API_ORIGIN"]
    for words in (["list-repros"], FETCH_A, FETCH_ALL):
        done = user(*words)
        assert (done.status, "OCTANE_API_ORIGIN" in done.stderr) == (2, True)
    assert user.files == {}
    assert user("list-repros", OCTANE_API_URL=f" {octane.url}/\r\n").status == 0
    assert user("list-repros", "--api-origin", octane.url, OCTANE_API_ORIGIN="x").status == 0
    assert octane.hits("/api/bugs") == 2


@pytest.mark.parametrize(
    "origin", ["{}", "gs://bucket/x", "http://{}?secret", "http://{0}/secret@{0}"]
)
def test_a_malformed_origin_is_refused_and_not_shown(user, octane, origin):
    done = user("list-repros", OCTANE_API_ORIGIN=origin.format(octane.address))
    assert (done.status, octane.requests, user.cloud_calls) == (2, [], [])
    assert "the origin" in done.stderr
    assert "secret" not in done.stderr


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (b"<html>Sign in", "not JSON"),
        (b'{"bugs": [', "not JSON"),
        (b"[" * 100000, "not JSON"),
        (b"[]", 'no "bugs"'),
        ({"bugs": "none"}, 'no "bugs"'),
        (b"", "is empty"),
        (403, "HTTP status 403"),
    ],
    ids=range(7),
)
def test_a_bad_answer_is_explained(user, octane, answer, cause):
    octane.answers["/api/bugs"] = answer
    done = user(*FETCH_ALL)
    assert (done.status, cause in done.stderr) == (2, True), done.stderr


def test_files_go_where_the_old_tool_put_them(user, octane):
    octane.bug("a", b"fixture", b"crash", artifact_hashes=["art1", "art2"])
    octane.bug("b", crash=b"context")
    assert user(*FETCH_A).status == 0
    assert octane.requests[0].query == {"lineage": "instr"}
    assert user("download-fixture", "b", "--lineage", "instr", "-o", "x/y").status == 0
    assert user("download-crash", "a", "-l", "instr").status == 0
    assert user.files == {
        "downloads/inputs/art1.fix": b"fixture",
        "x/y/inputs/b.bin": b"context",
        "downloads/crashes/instr/a.crash": b"crash",
    }


def test_lineages_give_their_verified_repros_up_to_the_limit(user, octane):
    octane.bug("unverified", b"0", b"0", validation_statuses=["flaky"])
    for name, lineage in zip("abcde", ["instr"] * 3 + ["txn", "block"], strict=True):
        octane.bug(name, name.encode(), b"", lineage)
    done = user("download-fixtures", "-n", "instr, txn,,instr", "-l", "2", "-p", "2")
    assert done.stdout.splitlines() == [
        *(f"Saved: downloads/inputs/{name}.fix" for name in "abd"),
        "Downloads: 3 saved, 0 present, 0 failed",
    ]
    assert octane.requests[0].query["lineages"] == "instr,txn"
    assert user("download-crashes", "-n", "txn,block").status == 0
    assert user.files == {
        **{f"downloads/inputs/{name}.fix": name.encode() for name in "abd"},
        "downloads/crashes/txn/d.crash": b"",
        "downloads/crashes/block/e.crash": b"",
    }


def test_downloads_run_side_by_side(user, octane):
    all_three = threading.Barrier(3, timeout=60)

    def answer(handler):
        all_three.wait()
        handler.answer(200, b"x")

    for name in "abc":
        octane.bug(name, answer)
    assert "3 saved" in user(*FETCH_ALL, "-p3", "--retries", "0").stdout


def test_what_is_missing_fails_the_run_but_not_the_rest(user, octane):
    octane.index["active_lineages"] = ["idle"]
    octane.bug("gone", 404)
    octane.bug("bare")
    octane.bug("a", b"fixture")
    octane.index["bugs"] += [None, 7, {"lineage": "instr", "status": "reproducible"}]
    done = user("download-fixtures", "-n", "instr,typo,idle")
    assert (done.status, user.files) == (1, {A_FIX: b"fixture"})
    assert f"ERROR: instr/gone: {octane.url}/files/gone.fix: HTTP status 404\n" in done.stdout
    assert "ERROR: typo: Octane has no such lineage" in done.stdout
    assert "1 saved, 0 present, 4 failed" in done.stdout
    assert octane.hits("/files/gone.fix") == 1
    assert user("download-fixtures", "-n", "idle").status == 2
    assert user("download-crash", "a", "-l", "instr").status == 1
    assert "cannot find repro z" in user("download-fixture", "z", "-l", "instr").stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["download-fixture", "a"], "lineage with -l"),
        (["download-crash", "a", "b", "-l", "instr"], "one repro's hash"),
        (["download-crash", "../a", "-l", "instr"], "refused as a name"),
        (["download-crashes", "-n", "../instr"], "refused as a name"),
        (["download-fixtures"], "lineages with -n"),
        ([*FETCH_ALL, "txn"], "unexpected 'txn'"),
        ([*FETCH_ALL, "-o", ""], "--output-dir needs a value"),
        ([*FETCH_ALL, "-l", "-1"], "whole number"),
        ([*FETCH_ALL, "--retries", "11"], "from 0 to 10"),
    ],
)
def test_bad_usage_asks_nothing_of_the_server(user, octane, words, cause):
    done = user(*words)
    assert (done.status, cause in done.stderr, octane.requests) == (2, True, [])


def test_a_file_that_is_there_is_neither_fetched_nor_replaced(user, octane, write):
    octane.bug("a", b"theirs")
    write(f"work/{A_FIX}", b"mine")
    done = user(*FETCH_A)
    assert (done.status, user.files) == (0, {A_FIX: b"mine"})
    assert f"Present: {A_FIX}" in done.stdout
    assert octane.hits("/files/a.fix") == 0


def test_a_name_that_is_taken_meanwhile_loses_neither_file(user, octane, write):
    def answer(handler):
        write(f"work/{A_FIX}", b"mine")
        handler.answer(200, b"first")

    octane.bug("a", answer)
    octane.bug("b", b"second", artifact_hashes="a")
    done = user(*FETCH_ALL, "-p1")
    assert done.stdout.count("(another file has its name)") == 2
    assert user.files[A_FIX] == b"mine"
    assert sorted(user.files.values()) == [b"first", b"mine", b"second"]


def test_nothing_is_written_through_a_link(user, octane, tmp_path):
    octane.bug("a", b"fixture")
    (user.folder / A_FIX).parent.mkdir(parents=True)
    (user.folder / A_FIX).symlink_to(tmp_path / "outside")
    assert user(*FETCH_A).status == 0
    assert (user.folder / A_FIX).is_symlink()
    assert not (tmp_path / "outside").exists()
    assert list(user.files.values()) == [b"fixture"]


def test_names_stay_in_the_folder_and_are_shown_as_text(user, octane, tmp_path):
    names = ["../../up", f"{tmp_path}/absolute", "..", ".hidden", "-rf", "a b", "$(x)", "x" * 300]
    names += ["nul\0x", "\x1b[2Jclear", "two\nSaved: lines"]
    url = octane.file("any", b"data")
    for name in names:
        octane.bug(name, url, url, created_at="\x1b[2J")
    octane.bug("a", url, url, lineage="\x1b[2J")
    octane.index["bundle_id"] = "\x1b[2J"
    shown = [user("list-repros").stdout, user("list-repros", "-l", "instr").stdout]
    for command in ("download-fixtures", "download-crashes"):
        done = user(command, "-n", "instr")
        assert (done.status, done.stdout.count("refused as a name")) == (1, len(names))
        shown.append(done.stdout)
    assert (user.files, octane.hits("/files/any")) == ({}, 0)
    for text in shown:
        assert "\\x1b[2J" in text
        assert "\x1b" not in text
        assert "\nSaved" not in text


def test_passing_faults_are_retried_a_bounded_number_of_times(user, octane):
    def cut_short(handler):
        handler.answer(200, b"half", Content_Length=8)

    octane.answers["/api/bugs"] = [502, octane.index]
    octane.bug("a", [cut_short, 429, b"whole"])
    octane.bug("b", 503)
    octane.bug("c", cut_short)
    done = user(*FETCH_ALL, "--retries", "2")
    assert (done.status, user.files) == (1, {A_FIX: b"whole"})
    assert "HTTP status 503 (3 attempts)" in done.stdout
    assert [octane.hits(f"/files/{name}.fix") for name in "abc"] == [3, 3, 3]


def test_a_stalled_download_times_out(user, octane):
    user.cloud_object("slow", script="echo half; exec /bin/sleep 600")
    octane.bug("a", stall, "gs://bucket/slow")
    done = user(*FETCH_A, "--download-timeout", "2", "--retries", "0")
    assert (done.status, done.stdout.count("not done within 2 s"), user.files) == (1, 2, {})


def test_an_interrupted_download_leaves_nothing(user, octane):
    octane.bug("a", stall)
    with subprocess.Popen([RUNNER, *FETCH_A], cwd=user.folder, env=user.environment) as process:
        while not octane.hits("/files/a.fix") and process.poll() is None:
            time.sleep(0.01)
        process.terminate()
        assert process.wait(timeout=60) == -signal.SIGTERM
    assert user.files == {}


def test_sizes_are_bounded(user, octane):
    user.cloud_object("endless", script="exec /bin/cat /dev/zero")
    octane.bug("a", lambda handler: handler.answer(200, Content_Length=2**40), "s3://b/endless")
    done = user(*FETCH_A)
    assert (done.stdout.count("larger than the limit of 64 MiB"), user.files) == (2, {})


def test_large_files_side_by_side_all_arrive(user, octane):
    contents = {name: name.encode() * 12_000_000 for name in "abc"}
    for name, data in contents.items():
        octane.bug(name, data)
    assert user(*FETCH_ALL).status == 0
    assert user.files == {f"downloads/inputs/{name}.fix": data for name, data in contents.items()}


def test_the_number_of_repros_is_bounded(user, octane):
    octane.index["bugs"] = [{"lineage": str(number)} for number in range(100_000)]
    assert "Found 100000 lineage(s)." in user("list-repros").stdout
    octane.index["bugs"].append({})
    done = user("list-repros")
    assert (done.status, "than the limit of 100000" in done.stderr) == (2, True)


def test_only_a_whole_answer_is_a_file(user, octane):
    packed = gzip.compress(bytes(range(256)) * 4000)
    octane.bug("a", lambda handler: handler.answer(200, packed, Content_Encoding="gzip"))
    octane.bug("part", lambda handler: handler.answer(206, b"part"))
    octane.bug("moved", lambda handler: handler.answer(302, b"see elsewhere"))
    octane.bug("loop", redirect("/files/loop.fix"))
    octane.bug("empty", b"")
    octane.bug("page", lambda handler: handler.answer(200, b"Sign in", Content_Type="text/html"))
    assert "1 saved, 0 present, 5 failed" in user(*FETCH_ALL).stdout
    assert user.files == {A_FIX: gzip.decompress(packed)}
    assert octane.hits("/files/loop.fix") == 6


def test_certificates_are_checked(user, secure, certificate):
    secure.bug("a", redirect(secure.file("real", b"fixture")))
    done = user(*FETCH_A, SSL_CERT_FILE="")
    assert (done.status, "certificate" in done.stderr, secure.requests) == (2, True, [])
    with serving("127.0.0.2", certificate) as misnamed:
        done = user("list-repros", OCTANE_API_ORIGIN=misnamed.url)
        assert (done.status, "certificate" in done.stderr, misnamed.requests) == (2, True, [])
    assert (user(*FETCH_A).status, user.files) == (0, {A_FIX: b"fixture"})


def test_https_never_leads_to_http(user, secure, octane):
    plain = octane.file("plain", b"fixture")
    secure.bug("a", plain, redirect(plain))
    done = user(*FETCH_A)
    assert (done.status, user.files, octane.requests) == (1, {}, [])
    assert "plain http://" in done.stdout
    assert "refused a redirect" in done.stdout


def test_no_other_scheme_is_fetched(user, octane, write):
    private = write("private", b"private")
    urls = [f"file://{private}", str(private), f"ftp://{octane.address}/x", "--help", "GS://b/x"]
    for number, url in enumerate(urls):
        octane.bug(f"direct{number}", url)
    for number, url in enumerate([urls[0], urls[2], "gs://bucket/x"]):
        octane.bug(f"moved{number}", redirect(url))
    done = user(*FETCH_ALL)
    assert done.stdout.count("only https://, gs:// and s3://") == len(urls)
    assert "0 saved, 0 present, 8 failed" in done.stdout
    assert (user.files, user.cloud_calls) == ({}, [])


@pytest.mark.parametrize("host", ["127.0.0.1", "127.0.0.2"])
@pytest.mark.parametrize("scheme", ["http:", ""])
def test_a_password_goes_to_the_origin_alone(user, octane, host, scheme):
    with serving(host) as other:
        (user.home / ".netrc").write_text("default login me password netrc\n")
        other.bug("a", other.file("a", 403) + "?signature=secret", redirect(f"{other.url}/x"))
        octane.answers["/api/bugs"] = redirect("/moved")
        octane.answers["/moved"] = redirect(f"{scheme}//{other.address}/api/bugs")
        origin = f"http://me:secret@{octane.address}"
        done = user(*FETCH_ALL, OCTANE_API_ORIGIN=origin)
        assert len(other.requests) == 4
        for request in other.requests:
            assert not {"Authorization", "Referer", "Cookie"} & set(request.headers)
    basic = "Basic " + base64.b64encode(b"me:secret").decode()
    assert [request.headers["Authorization"] for request in octane.requests] == [basic, basic]
    refusal = user("download-crash", "z", "-l", "instr", OCTANE_API_ORIGIN=origin).stderr
    assert "HTTP status 403" in done.stdout
    assert f"{octane.url}/api/bugs/z: HTTP status 404" in refusal
    assert "secret" not in done.stdout + done.stderr + refusal


def test_cloud_tools_are_tried_in_order_with_the_url_as_one_word(user, octane):
    odd = "x; echo $(id) `id` --recursive"
    user.cloud_object("broken", script=r"echo half; printf 'denied\033[2J' >&2; exit 3")
    user.cloud_object(odd, b"\0fixture\xff")
    octane.bug("a", "gs://bucket/broken", "gs://bucket/unused", fixture_s3_url=f"s3://b/{odd}")
    octane.bug("b", "gs://bucket/broken", lineage="txn", artifact_s3_urls="s3://b/none")
    assert (user(*FETCH_A).status, user.files) == (0, {A_FIX: b"\0fixture\xff"})
    assert user.cloud_calls == [
        ["gcloud", "storage", "cat", "gs://bucket/broken"],
        ["aws", "s3", "cp", f"s3://b/{odd}", "-"],
    ]
    (user.home / "bin/aws").unlink()
    done = user("download-fixture", "b", "-l", "txn")
    assert "gcloud exited with status 3 after printing: denied\\x1b[2J" in done.stdout
    assert "s3://b/none: cannot run aws" in done.stdout


def test_a_cloud_url_names_one_object(user, octane):
    urls = ["gs://b/*", "gs://*/x", "gs://b/x?", "gs://b/[xy]", "gs://b", "gs://b/x/", "s3://-b/x"]
    urls += ["s3:///x", "s3://arn:aws:s3:r:1:accesspoint/x", "s3://b/x\ny", "gs://b/x\0y"]
    for number, url in enumerate(urls):
        octane.bug(f"bug{number}", url)
    assert f"{len(urls)} failed" in user(*FETCH_ALL).stdout
    assert user.cloud_calls == []


def test_gcloud_gets_the_key_file_that_the_old_tool_used(user, octane):
    override = "CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE"
    user.cloud_object("key", script=f'printf %s "${override}"')
    octane.bug("a", "gs://bucket/key")
    user(*FETCH_A, "-o", "old", GOOGLE_APPLICATION_CREDENTIALS="old.json")
    user(*FETCH_A, "-o", "own", GOOGLE_APPLICATION_CREDENTIALS="old.json", **{override: "own.json"})
    assert user.files == {"old/inputs/a.fix": b"old.json", "own/inputs/a.fix": b"own.json"}


def test_only_the_helper_needs_libcurl(user, tmp_path):
    assert "libcurl" in run_command("ldd", HTTP_GET).stdout
    assert "libcurl" not in run_command("ldd", RUNNER).stdout
    (tmp_path / "bin").mkdir()
    done = user("list-repros", runner=shutil.copy(RUNNER, tmp_path / "bin"))
    assert (done.status, "http-get is not built; install libcurl" in done.stderr) == (2, True)
    without_libraries = {"PATH": os.environ["PATH"], "PKG_CONFIG_LIBDIR": str(tmp_path)}
    done = run_command("make", f"BUILD={tmp_path}/build", "http-get", env=without_libraries)
    assert (done.status, "Left out repro downloads" in done.stdout) == (0, True)
