"""Binary and source compatibility of mecsim.h. docs/c-api.md states the rules.

fixtures/abi-1 has the header and the examples of release 0.1.0. fixtures/abi-2-layout.txt pins the 64-bit layout:
one line per struct, with its size and the offset of each field.
"""

import ctypes
import re
import struct
import subprocess
from typing import NamedTuple

import pytest
from conftest import PROGRAM, ROOT, query_rows
from python_package import mecsim as package

FIXTURES = ROOT / "tests" / "fixtures"
HEADER = (ROOT / "sim" / "mecsim.h").read_text()
RELEASED_HEADER = (FIXTURES / "abi-1" / "mecsim.h.txt").read_text()
STRICT_FLAGS = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]

# A task takes 4 s on its device (node 1) and 1 s on the edge server (node 0).
SCENARIO = """\
cells: [{devices: {speed: 1 GHz}, radio: {rate: 1 Gbps}, edge: {speed: 4 GHz}}]
workloads: [{name: w, arrivals: {at: [0 s, 0 s]}, task: {work: 4 Gcycles}}]
policies: [{label: mine, plugin: mine.so}]
"""

# Indexes every array, and puts 20% of each task on the device. Both parts take 0.8 s, so the delays are 0.8 and 1.6 s.
SPLITTING_PLUGIN = """
#include <mecsim.h>
static mecsim_status decide(mecsim_player *player, const mecsim_decision *decision, mecsim_answer *answer) {
  int last = decision->task_count - 1;
  mecsim_nodes nodes = decision->nodes_for(decision, last);
  if (decision->tasks[last].job_id != last || decision->tasks[last].work_cycles != 4e9) return MECSIM_FAILURE;
  mecsim_part local = {decision->nodes.items[0].id, 0.2}, edge = {nodes.items[1].id, 0.8};
  answer->task = last;
  answer->parts[0] = local;
  answer->parts[2] = edge;
  /* EXTRA STATEMENT */
  return MECSIM_OK;
}
MECSIM_PLUGIN(NULL, NULL, false, false, NULL, NULL, decide);
"""


class Field(NamedTuple):
    name: str
    type_name: str  # "pointer" for any pointer
    count: int


def parse_structs(header):
    """Returns the fields of each struct in `header`, in order."""
    code = re.sub(r"//.*", "", header)
    code = re.sub(r"enum \{[^}]*\}", "int", code)
    code = re.sub(r"\(\*(\w+)\)\([^)]*\)", r"*\1", code)
    return {
        name: [
            Field(match[1], "pointer" if "*" in declarator else declaration.split()[0], int(match[2] or 1))
            for declaration in body.split(";")[:-1]
            for declarator in declaration.split(",")
            if (match := re.search(r"(\w+)(?:\[(\d+)\])?$", declarator))
        ]
        for body, name in re.findall(r"typedef struct[^{]*\{([^}]*)\} (\w+);", code)
    }


def read_pinned_layout():
    """Returns the size of each struct, and the offsets of its fields."""
    sizes, offsets = {}, {}
    for name, size, *fields in map(str.split, (FIXTURES / "abi-2-layout.txt").read_text().splitlines()):
        sizes[name] = int(size)
        offsets[name] = {field: int(offset) for field, offset in (item.split("=") for item in fields)}
    return sizes, offsets


STRUCTS = parse_structs(HEADER)
SIZES, OFFSETS = read_pinned_layout()


@pytest.fixture
def compile_source(tmp_path):
    (tmp_path / "s.yaml").write_text(SCENARIO)

    def run_compiler(source, *flags, header=HEADER, standard="c99"):
        (tmp_path / "mecsim.h").write_text(header)
        compiler, language = ("c++", "c++") if "++" in standard else ("cc", "c")
        command = [compiler, f"-std={standard}", "-I.", "-x", language, "-", *flags]
        subprocess.run(command, input=source, text=True, cwd=tmp_path, check=True)

    return run_compiler


@pytest.fixture
def compile_plugin(compile_source):
    def run_compiler(source, *flags, **options):
        compile_source(source, "-shared", "-fPIC", "-o", "mine.so", *flags, **options)

    return run_compiler


def assert_tasks_are_split(mecsim, directory):
    mecsim("run", "s.yaml")
    delays_s = [delay_s for (delay_s,) in query_rows(directory / "results.db", "SELECT delay_s FROM jobs ORDER BY 1")]
    assert delays_s == pytest.approx([0.8, 1.6])


def test_header_matches_pinned_layout(compile_source):
    assert {name: [field.name for field in fields] for name, fields in STRUCTS.items()} == {
        name: list(offsets) for name, offsets in OFFSETS.items()
    }
    conditions = [f"MECSIM_ABI_VERSION == {package._structs.ABI_VERSION}"]
    for name, offsets in OFFSETS.items():
        conditions.append(f"sizeof({name}) == {SIZES[name]}")
        conditions += [f"offsetof({name}, {field}) == {offset}" for field, offset in offsets.items()]
    assertions = "".join(f"static_assert({condition});\n" for condition in conditions)
    compile_source(f"#include <mecsim.h>\n{assertions}", "-fsyntax-only", standard="c23")


def test_every_struct_can_grow():
    assert len(STRUCTS) == HEADER.count("typedef struct")
    for name, offsets in OFFSETS.items():
        assert "struct_size" in offsets or list(offsets)[-1] == "reserved", name
    embedded_types = {field.type_name for fields in STRUCTS.values() for field in fields} & set(STRUCTS)
    assert embedded_types and all("reserved" in OFFSETS[name] for name in embedded_types)


def test_released_fields_keep_their_order_and_types():
    for name, fields in parse_structs(RELEASED_HEADER).items():
        assert STRUCTS[name][: len(fields)] == fields


def list_scalar_offsets(name, start=0):
    """The offsets of the scalars of struct `name`, with those of embedded structs, and without `reserved`."""
    offsets = []
    for field in STRUCTS[name]:
        offset = start + OFFSETS[name][field.name]
        if field.type_name in STRUCTS:
            for index in range(field.count):
                offsets += list_scalar_offsets(field.type_name, offset + index * SIZES[field.type_name])
        elif not field.name.endswith(("reserved", "padding")):
            offsets.append(offset)
    return offsets


def list_format_offsets(format_string):
    """The offsets of the values that the `struct` module unpacks with `format_string`."""
    return [
        struct.calcsize(f"{format_string[: item.start()]}{index}{item[2]}")
        for item in re.finditer(r"(\d*)(\D)", format_string)
        if item[2] != "x"
        for index in range(int(item[1] or 1))
    ]


def test_python_structs_match_pinned_layout():
    checked_names = set()
    for python_name, definition in vars(package._structs).items():
        name = "mecsim_" + re.sub("(?<=[a-z])(?=[A-Z])", "_", python_name).lower()
        if hasattr(definition, "_fields_"):
            assert ctypes.sizeof(definition) == SIZES[name]
            assert {field: getattr(definition, field).offset for field, _ in definition._fields_} == OFFSETS[name]
        elif isinstance(definition, struct.Struct):
            assert definition.size == SIZES[name]
            assert list_format_offsets(definition.format) == list_scalar_offsets(name)
        else:
            continue
        checked_names.add(name)
    assert {"mecsim_node", "mecsim_answer", "mecsim_policy", "mecsim_env"} <= checked_names


@pytest.mark.parametrize("standard", ["c99", "c23", "c++11", "c++23"])
def test_header_is_valid_c_and_cpp(compile_source, standard):
    source = "#include <mecsim.h>\nbool has_id(const mecsim_decision *d) { return MECSIM_HAS_FIELD(d, id); }\n"
    compile_source(source, "-fsyntax-only", *STRICT_FLAGS, standard=standard)


@pytest.mark.parametrize("standard", ["c99", "c++11"])
def test_positional_initializers_and_array_indexing(mecsim, compile_plugin, tmp_path, standard):
    compile_plugin(SPLITTING_PLUGIN, "-Wall", "-Wpedantic", "-Werror", standard=standard)
    assert_tasks_are_split(mecsim, tmp_path)


def test_plugin_from_header_with_fewer_fields_runs(mecsim, compile_plugin, tmp_path):
    """Builds against the header of a hypothetical earlier release, in which these fields were still reserved."""
    header = HEADER
    for name, first_removed in {
        "task": "workload",
        "node": "levels_hz",
        "part": "speed_hz",
        "policy": "feedback",
    }.items():
        word_count = (SIZES[f"mecsim_{name}"] - OFFSETS[f"mecsim_{name}"][first_removed]) // 8
        pattern = rf"^ +\w[\w ]*[ (*]+{first_removed}\b[^}}]*(?=\}} mecsim_{name};)"
        header, replaced_count = re.subn(pattern, f"  uint64_t reserved[{word_count}];\n", header, flags=re.M)
        assert replaced_count == 1
    compile_plugin(SPLITTING_PLUGIN, header=header)
    assert_tasks_are_split(mecsim, tmp_path)


def create_later_header():
    """The header of a hypothetical later release, in which every struct has gained the field `added`."""
    header = re.sub(
        r"uint64_t reserved\[(\d+)\];", lambda match: f"double added; uint64_t reserved[{int(match[1]) - 1}];", HEADER
    )
    return re.sub(r"(size_t struct_size;[^}]*)", r"\1 double added; ", header)


def test_plugin_from_header_with_more_fields_runs(mecsim, compile_plugin, tmp_path):
    statement = """
      if (!MECSIM_HAS_FIELD(decision, nodes_for) || MECSIM_HAS_FIELD(decision, added)) return MECSIM_FAILURE;
      if (!MECSIM_HAS_FIELD(player, error) || MECSIM_HAS_FIELD(player, added)) return MECSIM_FAILURE;
      if (decision->tasks[last].added || nodes.added || nodes.items[1].added || answer->added) return MECSIM_FAILURE;
    """
    compile_plugin(SPLITTING_PLUGIN.replace("/* EXTRA STATEMENT */", statement), header=create_later_header())
    assert_tasks_are_split(mecsim, tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "struct_name"),
    [
        ("/* EXTRA STATEMENT */", "answer->added = 1;", "mecsim_answer"),
        ("/* EXTRA STATEMENT */", "answer->parts[2].added = 1;", "mecsim_part"),
        ("decide);", "decide, .added = 1);", "mecsim_policy"),
        ("decide);", "decide, .game.added = 1);", "mecsim_game"),
        (
            "MECSIM_PLUGIN(NULL, NULL, false, false, NULL, NULL, decide)",
            "const mecsim_plugin mecsim_plugin_entry = {2, {.decide = decide}, sizeof(mecsim_plugin), 1}",
            "mecsim_plugin",
        ),
    ],
)
def test_plugin_that_sets_unknown_field_is_rejected(mecsim, compile_plugin, old, new, struct_name):
    compile_plugin(SPLITTING_PLUGIN.replace(old, new), header=create_later_header())
    assert re.search(f"`{struct_name}`.*upgrade mecsim", mecsim("run", "s.yaml", status=2).stderr)


def test_abi_1_plugin_is_rejected_until_recompiled(mecsim, compile_plugin, tmp_path):
    source = (FIXTURES / "abi-1" / "plugin.c.txt").read_text()
    compile_plugin(source, header=RELEASED_HEADER)
    message = mecsim("run", "s.yaml", "-o", "failed.db", status=2).stderr
    assert re.search("mine.so .*ABI version 1.* version 2; recompile it", message)
    compile_plugin(source, *STRICT_FLAGS)
    mecsim("run", "s.yaml")
    assert query_rows(tmp_path / "results.db", "SELECT delay_s FROM jobs ORDER BY 1") == [(1,), (2,)]


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [("callback", ["mobile-app", "duration=2 s"], "soonest"), ("environment", [], "48 steps")],
)
def test_released_example_compiles_and_runs(compile_source, tmp_path, name, arguments, expected):
    libraries = [f"-L{PROGRAM.parent}", f"-Wl,-rpath,{PROGRAM.parent}", "-lmecsim"]
    compile_source((FIXTURES / "abi-1" / f"{name}.c.txt").read_text(), *STRICT_FLAGS, *libraries, "-o", name)
    assert expected in subprocess.check_output([tmp_path / name, *arguments], text=True, cwd=tmp_path)


def test_environment_validates_reserved_and_sets_struct_size():
    structs, library = package._structs, package._library
    scenario = library.create_scenario_struct("partial-offloading", None)
    env = ctypes.POINTER(structs.Env)()

    def create_environment(options):
        library.call_library(library.library.mecsim_env_create, *map(ctypes.byref, (scenario, options, env)))

    with pytest.raises(package.BadInput, match="`mecsim_env_options`"):
        create_environment(structs.EnvOptions(reserved=(1,)))
    with pytest.raises(package.BadInput, match="`mecsim_game`"):
        create_environment(structs.EnvOptions(structs.Game(reserved=(1,))))
    create_environment(structs.EnvOptions())
    assert env.contents.struct_size == SIZES["mecsim_env"]
    with pytest.raises(package.BadInput, match="`mecsim_draws`"):
        library.call_library(library.library.mecsim_env_reset, env, 0, ctypes.byref(structs.Draws(reserved=(1,))))
    library.library.mecsim_env_destroy(env)
