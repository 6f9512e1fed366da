"""`check` lists all the errors of a scenario, and none that merely follows from another."""

import re

import pytest
from conftest import ROOT
from python_package import mecsim as package
from study_support import write_file

# Each line that ends with a comment has an error, whose message contains that comment.
MISTAKES = """\
duration: 10  # duration needs a unit
cells:
  - devices: {count: 2, speeed: 1 GHz}  # did you mean 'speed'?
    radio: {rate: 10 MB}  # rate must be a data rate
    edge:
      cores: 2.5  # needs `speed`
      sharing: fiar  # did you mean 'fair'?
faults:
  - {node: edge7, at: 1 s}  # edge7
  - {node: edge0, at: soon}  # at must be a time
workloads:
  - {task: {work: 1 Mcycles}, from: nobody}  # nobody
  - task: {wrok: 1 Mcycles}  # did you mean 'work'?
    slo:
      p99_latency: 1 s  # unknown quantity
      met_fraction: 99  # at most 1
policies:
  - edgy  # did you mean 'edge'?
  - {name: greedy, edge_scope: world}  # edge_scope cannot be
sweep:
  seed: {from: 3, to: 1}  # is empty
  cells.0.devices.count: [1, 2]
"""


def test_every_error_is_listed_once(mecsim, tmp_path):
    errors = mecsim("check", write_file(tmp_path, MISTAKES), status=2).stderr.splitlines()
    expected = [
        (number, line.partition("  # ")[2]) for number, line in enumerate(MISTAKES.splitlines(), 1) if "#" in line
    ]
    expected.append((6, "cores is 2.5"))
    for number, text in expected:
        assert any(error.startswith(f"s.yaml:{number}: ") and text in error for error in errors), (text, errors)
    assert len(errors) == len(expected)
    with pytest.raises(package.BadInput) as raised:
        package.check(tmp_path / "s.yaml")
    assert len(str(raised.value).splitlines()) == len(expected)


def test_errors_that_follow_from_a_replaced_value_are_omitted(mecsim, tmp_path):
    scenario = """\
duration: 1 hr.
warmup: 10 s
cells: [{edge: {count: four, speed: 1 GHz}}]
faults: [{node: edge3, at: 1 s}]
workloads: [{from: controller, task: {work: 1 Mcycles, pin: edge2}}]
"""
    errors = mecsim("check", write_file(tmp_path, scenario), status=2).stderr.splitlines()
    assert [error.split(":")[1] for error in errors] == ["1", "3"]


@pytest.mark.parametrize("name", ["camera-gpus", "llm-edge", "mobile-app", "partial-offloading"])
def test_one_invalid_number_gives_one_error(tmp_path, name):
    path = ROOT / "scenarios" / f"{name}.yaml"
    text = re.sub(r"#.*", "", path.read_text()).partition("sweep:")[0]
    matches = list(re.finditer(r"(?<=: )\d[\d.]*(?= ?[a-zA-Z%/]*[,}\n])", text))
    assert len(matches) > 5
    for match in matches:
        write_file(tmp_path, f"{text[: match.start()]}x{text[match.end() :]}")
        with pytest.raises(package.BadInput) as raised:
            package.check(tmp_path / "s.yaml")
        assert "\n" not in str(raised.value)
