"""Builds the C library with the project's Makefile, and puts it inside the package."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py
from setuptools.command.sdist import sdist

PROJECT_DIRECTORY = Path(__file__).resolve().parent
# An sdist holds a copy of these paths of the repository in its directory `native`.
NATIVE_PATHS = ["Makefile", "LICENSE", "mk", "sim", "rl", "bindings/ns3", "data", "scenarios"]
ROOT = PROJECT_DIRECTORY / "native" if (PROJECT_DIRECTORY / "native").is_dir() else PROJECT_DIRECTORY.parent.parent
if not (ROOT / "sim" / "mecsim.h").exists():
    raise SystemExit(f"mecsim's C sources are not in {ROOT}; install from a complete checkout, a tarball or an sdist")


class NativeDistribution(Distribution):
    def has_ext_modules(self):
        return True


class BuildWithLibrary(build_py):
    def run(self):
        super().run()
        package = Path(__file__).parent if self.editable_mode else Path(self.build_lib)
        prefix = package.resolve() / "mecsim" / "prefix"
        jobs = [] if "MAKEFLAGS" in os.environ else [f"-j{len(os.sched_getaffinity(0))}"]
        variables = ["DESTDIR=", f"PREFIX={prefix}", f"LIBDIR={prefix / 'lib'}"]
        if subprocess.run(["make", "-C", ROOT, *jobs, "install-runtime", *variables]).returncode:
            raise SystemExit("mecsim's C library did not build; `make setup` installs the packages that it needs")


class SdistWithSources(sdist):
    def make_release_tree(self, base_dir, files):
        super().make_release_tree(base_dir, files)
        for path in NATIVE_PATHS:
            target = Path(base_dir, "native", path)
            target.parent.mkdir(parents=True, exist_ok=True)
            (shutil.copytree if (ROOT / path).is_dir() else shutil.copy)(ROOT / path, target)


class WheelForAnyPython(bdist_wheel):
    def get_tag(self):
        return "py3", "none", super().get_tag()[2]


setup(
    version=re.search(r"^VERSION := (\S+)", (ROOT / "Makefile").read_text(), re.MULTILINE)[1],
    distclass=NativeDistribution,
    cmdclass={"build_py": BuildWithLibrary, "bdist_wheel": WheelForAnyPython, "sdist": SdistWithSources},
)
