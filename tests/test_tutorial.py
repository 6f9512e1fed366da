"""Runs the commands of the tutorial and the how-to pages, and compares their output with the output in the page."""

import os
import re
import shutil
import subprocess

import pytest
from conftest import PROGRAM, ROOT

SCENARIOS_BY_PAGE = {"tutorial": "metro-cameras", "size-llm-serving": "llm-trace", "size-roadside-servers": "roadside"}
# A command continues on the next line after a backslash, and while a double quote is open.
COMMAND_PATTERN = re.compile(r'^\$ ((?:\\\n|[^"\n]|"[^"]*")*)\n((?:(?!\$ |```).*\n)*)', re.M)


def read_page(name):
    return (ROOT / "docs" / f"{name}.md").read_text()


def tokenize_line(line, convert_number=float):
    tokens = re.findall(r"\d+\.\d+|\d+|[^\s\d]+", line)
    return [convert_number(float(token)) if re.fullmatch(r"\d+\.\d+", token) else token for token in tokens]


def matches_excerpt(lines, excerpt):
    """In `excerpt`, the line `...` matches any number of `lines`. Numbers with a decimal point may differ by 2%."""
    if not excerpt:
        return not lines
    if excerpt[0] == "...":
        return any(matches_excerpt(lines[start:], excerpt[1:]) for start in range(len(lines) + 1))
    expected = tokenize_line(excerpt[0], lambda value: pytest.approx(value, rel=0.02))
    return bool(lines) and tokenize_line(lines[0]) == expected and matches_excerpt(lines[1:], excerpt[1:])


def run_shell(command, directory):
    environment = {**os.environ, "PATH": f"{os.path.dirname(PROGRAM)}:{os.environ['PATH']}"}
    result = subprocess.run(command, shell=True, cwd=directory, env=environment, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, ""), command
    return result.stdout


@pytest.mark.parametrize("name", SCENARIOS_BY_PAGE)
def test_command_output_matches_page(tmp_path, name):
    page = read_page(name)
    steps = COMMAND_PATTERN.findall(page)
    assert len(steps) == page.count("\n$ ") > 0
    for command, excerpt in steps:
        output = run_shell(command, tmp_path)
        assert matches_excerpt(output.splitlines(), excerpt.splitlines()), f"{command}\n{output}"
    [answer] = re.findall(r"^\*\*(.*?)\*\*", page, re.M)
    assert re.findall(r"\d+", answer) == re.findall(r"^cells\.\S+ +(\d+)$", page, re.M)


@pytest.mark.parametrize(
    ("name", "file_name"), [("size-llm-serving", "llm_inference.csv"), ("size-roadside-servers", "fcd.xml")]
)
def test_command_for_own_data_reads_the_file(tmp_path, name, file_name):
    shutil.copy(ROOT / "tests/fixtures/data-sets" / file_name, tmp_path)
    [command] = re.findall(r"```sh\n(.*?)\n```", read_page(name), re.S)
    output = run_shell(re.sub(r"^mecsim \w+", "mecsim check", command), tmp_path)
    assert f"Input files\n  {file_name}: 2 " in output


@pytest.mark.parametrize(("name", "scenario"), SCENARIOS_BY_PAGE.items())
def test_quoted_scenario_matches_example_file(name, scenario):
    [quoted] = re.findall(r"```yaml\n(.*?)```", read_page(name), re.S)
    assert quoted in (ROOT / "scenarios" / f"{scenario}.yaml").read_text()
