"""Loads the C library, and converts arguments and errors. ctypes releases the GIL during every call."""

import ctypes
import json
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from ctypes import byref, c_char_p, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import numpy as np

from . import _structs as c

FilePath = str | os.PathLike[str]
ScenarioSource = FilePath | Mapping[str, Any]
Overrides = Mapping[str, Any]

PREFIX = Path(__file__).parent / "prefix"

try:
    library = ctypes.CDLL(os.environ.get("MECSIM_LIBRARY") or str(PREFIX / "lib" / f"libmecsim.so.{c.ABI_VERSION}"))
except OSError as error:
    raise ImportError(
        f"cannot load mecsim's C library: {error}; install the package with pip, and the system libraries with "
        "`make setup`, or set MECSIM_LIBRARY to a libmecsim.so"
    ) from error
library.mecsim_version.restype = c_char_p
library.mecsim_env_destroy.restype = None
library.mecsim_snapshot_destroy.restype = None
library.mecsim_estimate_mean.restype = ctypes.c_double

# Indexed by address. It reads and writes the library's structs several times faster than string_at and memmove.
PROCESS_MEMORY = memoryview((ctypes.c_ubyte * sys.maxsize).from_address(0)).cast("B")

_libc = ctypes.CDLL(None)
_libc.open_memstream.restype = c_void_p


class MecsimError(RuntimeError):
    """A run or a call failed."""


class BadInput(MecsimError, ValueError):
    """A scenario, a file or an argument is invalid. The message states the remedy."""


class SloUnmet(MecsimError):
    """With `require_slo`, a service level objective did not pass. The study is stored."""


def get_version() -> str:
    return decode_string(library.mecsim_version())


def include_folder() -> Path:
    """Returns the directory of mecsim.h, for building plug-ins."""
    return PREFIX / "include"


def decode_string(string: bytes) -> str:
    return string.decode(errors="replace")


def encode_string(string: FilePath) -> bytes:
    encoded = os.fsencode(string)
    if b"\0" in encoded:
        raise BadInput(f"{string!r} contains a null character; remove it")
    return encoded


def validate_integer(name: str, value: int, minimum: int = 0, bits: int = 31) -> int:
    """Returns `value` if it is in [minimum, 2**bits), or raises BadInput. ctypes would silently wrap it."""
    if not isinstance(value, int | np.integer) or not minimum <= value < 1 << bits:
        raise BadInput(f"{name} is {value!r}; expected an integer from {minimum} to {(1 << bits) - 1}")
    return int(value)


def get_choice_index(name: str, value: str, *choices: str) -> int:
    if value not in choices:
        raise BadInput(f"{name} cannot be {value!r}; expected one of: {', '.join(choices)}")
    return choices.index(value)


def create_exception(status: int, error: c.Error) -> MecsimError:
    return {c.BAD_INPUT: BadInput, c.SLO_UNMET: SloUnmet}.get(status, MecsimError)(decode_string(error.message))


def call_library(function: Callable[..., int], *arguments: object) -> None:
    error = c.Error()
    status = function(*arguments, byref(error))
    if status:
        raise create_exception(status, error)


def call_library_for_string(function: Callable[..., int], *arguments: object) -> str:
    string, size = c_void_p(), c_size_t()
    stream = c_void_p(_libc.open_memstream(byref(string), byref(size)))
    if not stream:
        raise MemoryError
    try:
        call_library(function, *arguments, stream)
        return decode_string(ctypes.string_at(string, size.value))
    finally:
        _libc.fclose(stream)
        _libc.free(string)


def _convert_to_builtin(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise TypeError(f"unsupported scenario value {value!r}; use strings, numbers, lists and dicts")


def _format_yaml(value: object, indent: int | None = None) -> str:
    return json.dumps(value, default=_convert_to_builtin, ensure_ascii=False, indent=indent)


def _create_string_array(strings: Sequence[str]) -> ctypes.Array[c_char_p]:
    return (c_char_p * len(strings))(*map(encode_string, strings))


def create_scenario_struct(
    scenario: ScenarioSource,
    overrides: Overrides | None,
    names: Sequence[str] = (),
    callback_policies: Sequence[c.Policy] = (),
) -> c.Scenario:
    settings = [
        f"{path}={value if isinstance(value, str) else _format_yaml(value)}"
        for path, value in (overrides or {}).items()
    ]
    source = (
        (None, encode_string(_format_yaml(dict(scenario), 1)))
        if isinstance(scenario, Mapping)
        else (encode_string(scenario), None)
    )
    return c.Scenario(
        *source,
        _create_string_array(settings),
        len(settings),
        _create_string_array(names),
        len(names),
        (c.Policy * len(callback_policies))(*callback_policies),
        len(callback_policies),
    )
