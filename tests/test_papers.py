"""`make papers`, on studies of its scenarios whose training has few episodes."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from conftest import PROGRAM, ROOT

SVG = "{http://www.w3.org/2000/svg}"
EPISODES = 4
AGENTS = ["hierarchical", "static", "select"]
LEARNERS = {"learning-rates": ["dqn"], "task-counts": ["dqn"], "offloading": AGENTS}
LEGENDS = {
    "learning-rates": ["0.005", "0.0005", "0.00005"],
    "task-counts": ["30 tasks", "40 tasks", "50 tasks"],
    "offloading-16": [*AGENTS, "optimum"],
    "offloading-32": [*AGENTS, "optimum"],
}


def count_curve_points(path):
    """Returns the point count of each line that has a legend, less the two points of its legend sample."""
    plots = [g for g in ElementTree.parse(path).iter(f"{SVG}g") if g.get("id", "").startswith("gnuplot_plot")]
    lines = {"".join(text.itertext()).strip(): plot for plot in plots for text in plot.iter(f"{SVG}text")}
    return {
        legend: sum(len(re.findall("[ML]", line.get("d"))) for line in plot.iter(f"{SVG}path")) - 2
        for legend, plot in lines.items()
    }


@pytest.mark.skipif(not shutil.which("gnuplot"), reason="gnuplot is not installed")
def test_each_figure_has_its_curves(mecsim, tmp_path):
    for name, learners in LEARNERS.items():
        overrides = [f"--set=policies.{learner}.train_episodes={EPISODES}" for learner in learners]
        scenario = ROOT / "scenarios" / "papers" / f"{name}.yaml"
        mecsim("run", scenario, *overrides, "--set=episodes=1", "--set=replications=1", "-o", f"{name}.db")
    command = ["make", "papers", f"BUILD={PROGRAM.parent}", f"PAPERS={tmp_path}", f"--old-file={PROGRAM}"]
    subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
    for name, legends in LEGENDS.items():
        assert count_curve_points(tmp_path / f"{name}.svg") == dict.fromkeys(legends, EPISODES)
    assert {path.stem for path in tmp_path.glob("*.html")} == set(LEARNERS)
