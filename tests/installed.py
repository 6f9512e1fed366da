"""Runs commands against an installed copy of the project."""

import os
import re
import shutil
import subprocess

from conftest import ROOT, query_rows


def run_shell(command, directory, **variables):
    """Runs `command` without the environment variables that refer to the checkout. Returns its standard output."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("MECSIM", "PYTHONPATH"))}
    process = subprocess.run(
        ["sh", "-ec", command],
        cwd=directory,
        env=inherited | variables,
        stdout=subprocess.PIPE,
        text=True,
        timeout=1800,
    )
    assert process.returncode == 0, process.stdout
    return process.stdout


def run_installed(prefix, command, directory):
    return run_shell(
        command, directory, PATH=f"{prefix}/bin:{os.environ['PATH']}", PKG_CONFIG_PATH=f"{prefix}/lib/pkgconfig"
    )


def check_manual(prefix, page, directory):
    """Runs the commands of `page` on the installed files. Returns the policies of the runs that they stored."""
    shutil.copytree(ROOT / "examples", directory / "examples", dirs_exist_ok=True)
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)
    run_installed(prefix, "".join(block for block in blocks if "make " not in block), directory)
    return {policy for (policy,) in query_rows(directory / "results.db", "SELECT policy FROM summary")}
