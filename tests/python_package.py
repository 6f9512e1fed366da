"""Imports the package from its sources, against the built library."""

import os
import sys
from pathlib import Path

import pytest
from conftest import PROGRAM, ROOT

# A sanitized program is tested beside a library that is not.
LIBRARY = Path(os.environ.get("MECSIM_TEST_LIBRARY", PROGRAM.parent / "libmecsim.so"))
SOURCES = ROOT / "bindings" / "python"

if any(symbol in LIBRARY.read_bytes() for symbol in (b"__asan_init", b"__tsan_init")):
    pytest.skip("only a sanitized program can load a sanitized library", allow_module_level=True)

os.environ["MECSIM_LIBRARY"] = str(LIBRARY)
os.environ["PYTHONPATH"] = str(SOURCES)
os.environ["OPENBLAS_NUM_THREADS"] = "1"
sys.path.insert(0, str(SOURCES))

import mecsim  # noqa: E402

__all__ = ["mecsim"]
