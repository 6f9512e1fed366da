"""Scenarios with known answers. Directives in the comments of each file state the expected result:

# expect: SQL => VALUES [within N%]   every cell of every row, in order
# compare: POLICY METRIC => VALUES [within N%]   the `mean` column of `mecsim compare --csv`
# warn: WORD...                       exit status 0; stderr contains each WORD
# no-warning                          stderr is empty
# refuse: WORD...                     exit status 2; stderr contains each WORD, and the FILE:LINE of any "# here"
"""

import csv
import re

import pytest
from conftest import ROOT, query_rows

CASES = sorted((ROOT / "tests" / "cases").rglob("*.yaml"))


def parse_expected_value(token, tolerance):
    if re.fullmatch(r"-?[\d.]+(e-?\d+)?", token):
        return pytest.approx(float(token), rel=tolerance, abs=1e-9)
    return None if token == "NULL" else token


def assert_contains_words(stderr, case, words):
    message = stderr.replace(str(case), "").replace(case.stem, "").lower()
    for word in words.split():
        assert re.search(rf"\b{re.escape(word)}\b", message), stderr


def check_input_error(mecsim, case, source, words):
    stderr = mecsim("run", case, status=2).stderr
    if "# here" in source:
        line_number = source[: source.index("# here")].count("\n") + 1
        assert f"{case}:{line_number}:" in stderr
    assert_contains_words(stderr, case, words)


def read_values(mecsim, database, directive, query):
    if directive == "expect":
        return [cell for row in query_rows(database, query) for cell in row]
    rows = csv.DictReader(mecsim("compare", database, "--csv").stdout.splitlines())
    return [float(row["mean"]) for row in rows if [row["policy"], row["metric"]] == query.split()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.parent.name}/{case.stem}")
def test_case_matches_expected_result(mecsim, tmp_path, case):
    source = case.read_text()
    if error_directive := re.search(r"^# refuse: (.*)", source, re.M):
        check_input_error(mecsim, case, source, error_directive[1])
        return
    stderr = mecsim("run", case).stderr
    for words in re.findall(r"^# warn: (.*)", source, re.M):
        assert_contains_words(stderr, case, words)
    if re.search(r"^# no-warning", source, re.M):
        assert stderr == ""
    assertions = re.findall(r"^# (expect|compare): (.*) => (.*?)(?: within ([\d.]+)%)?$", source, re.M)
    assert len(assertions) == len(re.findall(r"^#\s*(?:expect|compare)", source, re.M)) > 0
    for directive, query, values, percent in assertions:
        tolerance = float(percent) / 100 if percent else 2e-6
        expected = [parse_expected_value(token, tolerance) for token in values.split()]
        assert read_values(mecsim, tmp_path / "results.db", directive, query) == expected, query
