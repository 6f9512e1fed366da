"""`make install` of what is already built. tests/from_scratch.py has the checks that compile everything again."""

import re
from shlex import quote

import pytest
from conftest import PROGRAM, ROOT
from installed import check_manual, run_installed, run_shell
from python_package import LIBRARY


def run_make(arguments):
    build = PROGRAM.parent.relative_to(ROOT) if PROGRAM.is_relative_to(ROOT) else PROGRAM.parent
    # Other tests use these files, so they must not be rebuilt with this call's flags.
    products = [*PROGRAM.parent.glob("mecsim*"), *PROGRAM.parent.glob("libmecsim*")]
    options = " ".join(quote(f"--old-file={build / product.name}") for product in products)
    run_shell(f"make BUILD={quote(str(build))} {options} {arguments}", ROOT)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    directory = tmp_path_factory.mktemp("prefix")
    run_make(f"install PREFIX={directory}")
    return directory


@pytest.mark.parametrize(("page", "policy"), [("c-api.md", "soonest"), ("plugins.md", "mine")])
def test_the_manual_runs(prefix, tmp_path, page, policy):
    assert policy in check_manual(prefix, page, tmp_path)


def test_the_static_library_links(prefix, tmp_path):
    libraries = "$(pkg-config --static --libs mecsim | sed s/-lmecsim/-l:libmecsim.a/)"
    build = f"cc {ROOT}/examples/callback.c $(pkg-config --cflags mecsim) {libraries} -o callback"
    output = run_installed(
        prefix, f"{build}; ldd callback; ./callback {ROOT}/scenarios/smart-factory.yaml episodes=2", tmp_path
    )
    assert "soonest" in output and "libmecsim" not in output


def test_the_libraries_export_the_header_and_never_print_or_exit(prefix):
    declared = set(re.findall(r"MECSIM_API [^(;]*?(mecsim_\w+)\(", (prefix / "include" / "mecsim.h").read_text()))
    for command in ("nm -D --defined-only lib/libmecsim.so", "nm -g --defined-only lib/libmecsim.a"):
        assert set(re.findall(r"^\w+ \w (\S+)", run_shell(command, prefix), re.M)) == declared
    imported = set(run_shell("nm -u lib/libmecsim.a", prefix).split())
    assert "fprintf" in imported or "__fprintf_chk" in imported
    assert not imported & {"stdout", "stderr", "printf", "puts", "perror", "exit", "abort"}


def test_the_header_is_strict_c_and_cpp(prefix):
    for compiler in ("cc -std=c99 -xc", "c++ -std=c++11 -xc++"):
        run_shell(f"{compiler} -Wall -Wextra -pedantic -Werror -fsyntax-only include/mecsim.h", prefix)


def test_the_program_finds_every_example_and_its_files(prefix, tmp_path):
    names = [path.stem for path in (ROOT / "scenarios").glob("*.yaml")]
    run_installed(prefix, "".join(f"mecsim check {name} --network flow\n" for name in names), tmp_path)
    assert "heft" in run_installed(prefix, "mecsim run workflow-file", tmp_path)


def test_a_file_here_comes_before_an_example(mecsim, tmp_path):
    (tmp_path / "stream.yaml").write_text("name: mine\n" + (ROOT / "scenarios" / "stream.yaml").read_text())
    assert mecsim("check", "stream").stdout.startswith("mine:")
    assert "hot-cell.yaml" in mecsim("check", "hot-cell.yaml", status=2).stderr


@pytest.mark.skipif(not (LIBRARY.parent / "mecsim-ns3").exists(), reason="built without ns-3")
def test_the_program_and_the_library_find_the_ns3_worker(prefix, tmp_path):
    build = f"cc {ROOT}/examples/callback.c $(pkg-config --cflags --libs mecsim) -o callback"
    scenario = (
        "network: ns3\n"
        "cells: [{devices: {speed: 1 GHz}, radio: {rate: 10 Mbps}, edge: {speed: 4 GHz}}]\n"
        "workloads: [{name: w, task: {size: 10 kB, work: 1 Gcycles}}]\n"
    )
    (tmp_path / "s.yaml").write_text(scenario)
    run_installed(prefix, f"mecsim run s.yaml --policy edge; {build}; ./callback s.yaml", tmp_path)


def test_uninstall_removes_what_was_staged(tmp_path):
    variables = f"DESTDIR='{tmp_path}/a stage' PREFIX=/usr"
    run_make(f"install {variables}")
    assert "prefix=/usr\n" in (tmp_path / "a stage/usr/lib/pkgconfig/mecsim.pc").read_text()
    run_make(f"uninstall {variables}")
    assert [path for path in tmp_path.rglob("*") if not path.is_dir()] == []


def test_the_man_page_names_every_command_and_option(mecsim, prefix):
    page = (prefix / "share/man/man1/mecsim.1").read_text().replace("\\-", "-")
    commands = re.findall(r"^  (\w+) ", mecsim("--help").stdout, re.M)
    options = {option for command in commands for option in re.findall(r"--[a-z]+", mecsim(command, "--help").stdout)}
    assert len(options) > 10
    assert [
        word for word in [*commands, *options - {"--usage"}] if not re.search(rf"^\.B.* {word}\b", page, re.M)
    ] == []
