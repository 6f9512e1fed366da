"""Each documented way to build and install, from sources in which nothing was built.

`make package-test` runs this file. It needs a package index.
"""

import os
import sys

import pytest
from conftest import PROGRAM, ROOT
from installed import check_manual, run_installed, run_shell

# Optimization would only slow these builds. MAKEFLAGS also replaces the variables of the calling make.
MAKE_VARIABLES = {"MAKEFLAGS": "PROFILE=debug CFLAGS=-O0 CXXFLAGS=-O0"}
PACKAGE_COMMANDS = f"""
venv/bin/python {ROOT}/examples/policy.py
venv/bin/mecsim run workflow-file
venv/bin/python -c "
import gymnasium, importlib.metadata, mecsim, pathlib
assert (pathlib.Path(mecsim.__file__).parent / 'py.typed').exists() and (mecsim.include_folder() / 'mecsim.h').exists()
print(gymnasium.make_vec('mecsim/Schedule-v0', 2).reset()[0].shape)
print(importlib.metadata.metadata('mecsim')['License-Expression'])"
"""
HAS_NS3 = (PROGRAM.parent / "mecsim-ns3").exists()
NS3_COMMAND = "mecsim run packets --set replications=1 -o packets.db"


@pytest.fixture
def sources(tmp_path):
    directory = tmp_path / "sources"
    directory.mkdir()
    run_shell(f"tar xf '{os.environ['MECSIM_TARBALL']}' --strip-components=1", directory)
    return directory


def check_package(requirement, directory):
    install = f"'{sys.executable}' -m venv venv; venv/bin/pip install --quiet --no-compile {requirement}"
    run_shell(install, directory, **MAKE_VARIABLES)
    output = run_shell(PACKAGE_COMMANDS, directory)
    for expected in ("TierBandit", "heft", "(2, 42)", "GPL-3.0-or-later"):
        assert expected in output
    if HAS_NS3:
        run_shell(f"venv/bin/{NS3_COMMAND}", directory)


def test_make_install(sources, tmp_path):
    prefix = tmp_path / "prefix"
    run_shell(f"make install PREFIX={prefix}; rm -r {sources}", sources, **MAKE_VARIABLES)
    assert "soonest" in check_manual(prefix, "c-api.md", tmp_path)
    if HAS_NS3:
        run_installed(prefix, NS3_COMMAND, tmp_path)


def test_wheel_built_from_sdist(sources, tmp_path):
    # Without options, `build` makes an sdist, and then a wheel from that sdist alone.
    run_shell(
        f"'{sys.executable}' -m build -o . {sources}/bindings/python; rm -r {sources}", tmp_path, **MAKE_VARIABLES
    )
    check_package("mecsim-*-py3-none-linux_*.whl", tmp_path)


def test_git_url(tmp_path):
    check_package(f"'git+{ROOT.as_uri()}#subdirectory=bindings/python'", tmp_path)
