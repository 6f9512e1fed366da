"""Arrival processes against theory."""

import math
import statistics

import pytest
from conftest import query_rows


@pytest.fixture
def simulate(mecsim, tmp_path):
    """Returns a function that runs one workload on `device_count` devices, and returns the rows of `query`."""

    def run_scenario(arrivals, query, device_count=1, duration_s=100, work="1 cycle", extra="policies: [edge]"):
        (tmp_path / "s.yaml").write_text(
            f"duration: {duration_s} s\n{extra}\n"
            f"cells: {{devices: {{count: {device_count}, speed: 0.5 GHz}}, radio: {{rate: unlimited}},"
            " edge: {speed: 1 GHz}}\n"
            f"workloads: {{arrivals: {{{arrivals}}}, task: {{work: {work}}}}}\n"
        )
        (tmp_path / "r.db").unlink(missing_ok=True)
        mecsim("run", "s.yaml", "-o", "r.db", "-q")
        return query_rows(tmp_path / "r.db", query)

    return run_scenario


def count_by_device(simulate, arrivals, device_count, duration_s):
    rows = simulate(arrivals, "SELECT count(*) FROM jobs GROUP BY source", device_count, duration_s)
    return [count for (count,) in rows] + [0] * (device_count - len(rows))


def assert_moments(counts, mean, variance):
    """Allows four standard errors for each."""
    sample_mean = statistics.fmean(counts)
    squares = [(count - sample_mean) ** 2 for count in counts]
    assert sample_mean == pytest.approx(mean, abs=4 * math.sqrt(variance / len(counts)))
    assert statistics.fmean(squares) == pytest.approx(variance, abs=4 * statistics.stdev(squares) / len(counts) ** 0.5)


def solve_mean_value_analysis(source_count, think_s, service_s):
    """Returns the response time and throughput of one exponential server with a finite population."""
    queue_length = 0
    for population in range(1, source_count + 1):
        response_s = service_s * (1 + queue_length)
        throughput = population / (think_s + response_s)
        queue_length = throughput * response_s
    return response_s, throughput


# The result depends only on the mean of the think time.
@pytest.mark.parametrize(
    ("source_count", "think_time", "think_s"),
    [(1, "{exponential: 1 s}", 1), (5, "{exponential: 1 s}", 1), (12, "{uniform: [1 s, 3 s]}", 2), (3, "0 s", 0)],
)
def test_closed_loop_matches_mean_value_analysis(simulate, source_count, think_time, think_s):
    query = "SELECT avg(delay_s), count(*) / 20000.0 FROM jobs"
    (actual,) = simulate(f"think_time: {think_time}", query, source_count, 20000, "{exponential: 200 Mcycles}")
    assert actual == pytest.approx(solve_mean_value_analysis(source_count, think_s, 0.2), rel=0.025)


def test_closed_loop_gives_every_policy_the_same_jobs(simulate):
    query = """SELECT policy, source, work_cycles, arrival_s - lag(jobs.finish_s, 1, 0)
                 OVER (PARTITION BY run_id, source ORDER BY job_id)
               FROM jobs JOIN tasks USING (run_id, job_id) JOIN runs USING (run_id) ORDER BY job_id"""
    rows = simulate(
        "think_time: {exponential: 1 s}", query, 3, 100, "{exponential: 1 Gcycles}", "policies: [edge, local]"
    )
    for source in ("device0", "device1", "device2"):
        edge, local = ([row[2:] for row in rows if row[:2] == (policy, source)] for policy in ("edge", "local"))
        count = min(len(edge), len(local))
        assert count > 15
        assert edge[:count] == [pytest.approx(job) for job in local[:count]]
    assert len({row[2] for row in rows if row[0] == "edge"}) == sum(row[0] == "edge" for row in rows)


def test_closed_loop_continues_after_failed_jobs(simulate):
    extra = "policies: [edge]\nfaults: {node: device0, at: 1.5 s, for: 2 s}"
    rows = simulate("think_time: 1 s", "SELECT round(arrival_s), status FROM jobs ORDER BY job_id", 1, 4.5, extra=extra)
    assert rows == [(1, "done"), (2, "failed"), (3, "failed"), (4, "done")]


def test_closed_loop_without_progress_fails(mecsim, tmp_path):
    (tmp_path / "s.yaml").write_text(
        "duration: 9 s\ncells: {devices: {speed: 1 GHz}}\nfaults: {node: device0, at: 1 s}\npolicies: [local]\n"
        "workloads: {arrivals: {think_time: 0 s}, task: {work: 300 MI}}\n"
    )
    assert "think_time above 0" in mecsim("run", "s.yaml", status=1).stderr


def test_interrupted_poisson_count_moments(simulate):
    rate, on_s, off_s, span_s = 2, 3, 9, 10
    on_share, decay = on_s / (on_s + off_s), 1 / on_s + 1 / off_s
    on_time_variance = 2 * on_share * (1 - on_share) * (span_s - (1 - math.exp(-decay * span_s)) / decay) / decay
    mean = rate * on_share * span_s
    arrivals = "poisson: 2/s, on_time: {exponential: 3 s}, off_time: {exponential: 9 s}"
    assert_moments(count_by_device(simulate, arrivals, 10000, span_s), mean, mean + rate**2 * on_time_variance)


# With constant periods, a whole cycle has exactly one on time, whatever its phase.
@pytest.mark.parametrize(("process", "variance"), [("poisson: 1/s", 4), ("periodic: 1 s", 0), ("interval: 1 s", 0)])
def test_on_off_gates_each_process(simulate, process, variance):
    assert_moments(count_by_device(simulate, f"{process}, on_time: 4 s, off_time: 6 s", 3000, 10), 4, variance)


# A stationary process has its long-run rate in any first interval. All have a mean of 2 s.
@pytest.mark.parametrize(
    "distribution",
    [
        "2 s",
        "{exponential: 2 s}",
        "{uniform: [0 s, 4 s]}",
        f"{{normal: [0 s, {math.sqrt(2 * math.pi)} s]}}",
        "{lognormal: [2 s, 3 s]}",
        "{gamma: [2 s, 0.5]}",
        "{weibull: [1 s, 0.5]}",
        "{pareto: [1 s, 2]}",
        "{choice: [0.5 s, 3.5 s]}",
    ],
)
def test_renewal_process_is_stationary(simulate, distribution):
    counts = count_by_device(simulate, f"interval: {distribution}, start_time: 5 s", 20000, 6.5)
    assert statistics.fmean(counts) == pytest.approx(0.75, abs=4 * statistics.stdev(counts) / len(counts) ** 0.5)


def test_bernoulli_counts_are_binomial(simulate):
    arrivals = "periodic: 1 s, probability: 30%, start_time: 3 s, end_time: 13 s"
    assert_moments(count_by_device(simulate, arrivals, 5000, 20), 3, 2.1)


@pytest.mark.parametrize(("repeat", "mean"), [("true", 2 * 8 + 3), ("false", 3 + 5 * 5)])
def test_rate_profile_counts_are_poisson(simulate, tmp_path, repeat, mean):
    (tmp_path / "p.csv").write_text("time (s),rate (Hz)\n0,3\n1,0\n2,5\n")
    arrivals = f"poisson: {{trace: p.csv, repeat: {repeat}}}"
    assert_moments(count_by_device(simulate, arrivals, 2000, 7), mean, mean)
    assert query_rows(tmp_path / "r.db", "SELECT count(*) FROM jobs WHERE arrival_s BETWEEN 1 AND 2") == [(0,)]


@pytest.mark.parametrize(
    "arrivals",
    [
        "poisson: 20/s",
        "periodic: 50 ms",
        "interval: {exponential: 50 ms}",
        "think_time: 50 ms",
        "poisson: 40/s, on_time: 50 ms, off_time: 50 ms",
        "trace: a.csv",
        f"at: [{', '.join(f'{i / 20} s' for i in range(1000))}]",
    ],
    ids=lambda arrivals: arrivals[:20],
)
def test_devices_have_arrivals_only_while_tracked(mecsim, tmp_path, arrivals):
    (tmp_path / "a.csv").write_text("time (s)\n" + "".join(f"{i / 40}\n" for i in range(2000)))
    (tmp_path / "m.csv").write_text("id,time (s),x,y\na,5,0,0\nb,20,0,0\na,15,9,9\nb,40,9,9\n")
    (tmp_path / "s.yaml").write_text(
        "cells: {positions: {grid: 1 m}, radio: {rate: 1 Mbps}}\ndevices: {speed: 1 GHz, movement: {file: m.csv}}\n"
        f"workloads: {{arrivals: {{{arrivals}}}, task: {{work: 1 cycle}}}}\npolicies: [local]\n"
    )
    mecsim("run", "s.yaml", "-o", "r.db")
    rows = query_rows(tmp_path / "r.db", "SELECT min(arrival_s), max(arrival_s), count(*) FROM jobs GROUP BY source")
    for (first_s, last_s, count), (entry_s, exit_s) in zip(rows, [(5, 15), (20, 40)], strict=True):
        assert entry_s <= first_s < entry_s + 0.5
        assert exit_s - 0.5 < last_s <= exit_s
        assert count == pytest.approx(20 * (exit_s - entry_s), rel=0.25)


def test_absent_devices_draw_no_idle_power(mecsim, tmp_path):
    (tmp_path / "m.csv").write_text("id,time (s),x,y\na,5,0,0\nb,20,0,0\na,15,9,9\nb,40,9,9\n")
    (tmp_path / "s.yaml").write_text(
        "duration: 50 s\nepisodes: 2\ncells: {positions: {grid: 1 m}, radio: {rate: 1 Mbps}}\n"
        "devices: {speed: 1 GHz, idle_power: 2 W, battery: 30 J, movement: {file: m.csv}}\n"
        "faults: {node: device0, at: 12 s, for: 8 s}\n"
        "workloads: {arrivals: {periodic: 1 s, phase: 0 s}, task: {work: 1 cycle}}\npolicies: [local]\n"
    )
    mecsim("run", "s.yaml", "-o", "r.db")
    # device0 is on from 5 s until its fault, and device1 from 20 s until its battery is empty.
    rows = query_rows(tmp_path / "r.db", "SELECT energy_j FROM nodes ORDER BY 1")
    assert [energy_j for (energy_j,) in rows] == pytest.approx([2 * 14, 2 * 30])
    assert query_rows(tmp_path / "r.db", "SELECT DISTINCT time_s FROM incidents WHERE node = 'device1'") == [(35,)]


def test_saturated_closed_loop_is_not_reported_as_overloaded(mecsim, tmp_path):
    (tmp_path / "s.yaml").write_text(
        "duration: 100 s\ncells: {devices: {count: 2000, speed: 1 GHz}, radio: {rate: 1 Gbps}, edge: {speed: 1 GHz}}\n"
        "workloads: {arrivals: {think_time: {exponential: 10 s}}, task: {work: 10 MI}}\npolicies: [edge]\n"
    )
    assert "overloaded" not in mecsim("run", "s.yaml").stderr.lower()
