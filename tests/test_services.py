"""Services, batching and autoscaling, against independent models and on random scenarios."""

import json
import math
import random

import pytest
from conftest import query_rows
from service_scenarios import FEATURE_SETS, generate_scenario
from test_ns3_worker import requires_worker


@pytest.fixture
def run(mecsim, tmp_path):
    """Returns a function that runs a scenario, and returns a function that queries its results."""

    def run_scenario(scenario):
        (tmp_path / "scenario.yaml").write_text(json.dumps(scenario))
        mecsim("run", "scenario.yaml")
        return lambda sql: query_rows(tmp_path / "results.db", sql)

    return run_scenario


def compute_che_miss_ratio(probabilities, capacity):
    """Che's approximation: an item stays for a fixed time after its last use, which makes the mean count `capacity`."""
    low, high = 0.0, 1e9
    for _ in range(100):
        time = (low + high) / 2
        low, high = (time, high) if sum(1 - math.exp(-p * time) for p in probabilities) < capacity else (low, time)
    return sum(p * math.exp(-p * low) for p in probabilities)


@pytest.mark.parametrize("eviction", ["lru", "lfu"])
def test_miss_ratio_under_zipf_demand(run, eviction):
    query = run(
        {
            "duration": "40000 s",
            "warmup": "10000 s",
            "services": [{"name": "model", "count": 200, "memory": "1 GB", "startup_time": "1 us"}],
            "cells": [{"edge": {"speed": "1 GHz", "memory": "40 GB", "eviction": eviction}}],
            "workloads": [
                {
                    "from": "controller",
                    "arrivals": {"poisson": "1/s"},
                    "task": {"service": {"group": "model", "zipf": 0.8}, "work": "1 kcycles"},
                }
            ],
            "policies": ["edge"],
        }
    )
    weights = [rank**-0.8 for rank in range(1, 201)]
    probabilities = [weight / sum(weights) for weight in weights]
    # LFU keeps the 39 most popular services, and the last slot serves the misses.
    expected = compute_che_miss_ratio(probabilities, 40) if eviction == "lru" else sum(probabilities[39:])
    assert query("SELECT 1.0 * cold_starts / jobs FROM summary") == [(pytest.approx(expected, rel=0.03),)]


def simulate_token_by_token(requests, max_batch_size, cache_tokens):
    """Returns the times of the first and last token of each (arrival_s, prompt, output) request."""
    now_s, next_index, generated, first_s, last_s = 0.0, 0, {}, {}, {}
    while len(last_s) < len(requests):
        if not generated:
            now_s = max(now_s, requests[next_index][0])
        duration_s = 0.01 + 0.001 * len(generated)
        while next_index < len(requests) and requests[next_index][0] <= now_s and len(generated) < max_batch_size:
            if sum(sum(requests[index][1:]) for index in [*generated, next_index]) > cache_tokens:
                break
            duration_s += 0.0001 * requests[next_index][1]
            generated[next_index] = 0
            next_index += 1
        now_s += duration_s
        for index in list(generated):
            generated[index] += 1
            first_s.setdefault(index, now_s)
            if generated[index] == requests[index][2]:
                last_s[index] = now_s
                del generated[index]
    return [(first_s[index], last_s[index]) for index in range(len(requests))]


@pytest.mark.parametrize("seed", range(6))
def test_continuous_batching_matches_token_by_token_model(run, tmp_path, seed):
    generator = random.Random(seed)
    max_batch_size, cache_tokens = generator.choice([2, 8, 64]), generator.choice([400, 1500, 100000])
    times_s = sorted(generator.uniform(0, 90) for _ in range(200))
    requests = [(time_s, generator.randint(0, 300), generator.randint(1, 80)) for time_s in times_s]
    (tmp_path / "trace.csv").write_text("time (s),a,b\n" + "".join(f"{t!r},{a},{b}\n" for t, a, b in requests))
    model = {"iteration_work": "10 Mcycles", "prefill_work": "0.1 Mcycles", "decode_work": "1 Mcycles"}
    model |= {"max_batch_size": max_batch_size, "kv_cache_per_token": "1 MB"}
    server = {"speed": "1 GHz", "memory": f"{cache_tokens} MB", "busy_power": "10 W"}
    arrivals = {"trace": "trace.csv", "prompt_tokens_column": "a", "output_tokens_column": "b"}
    query = run(
        {
            "services": [{"name": "chat", "preload": "edge", "llm": model}],
            "cells": [{"edge": server | {"sharing": ["fifo", "fair", "edf"][seed % 3]}}],
            "workloads": [{"from": "controller", "arrivals": arrivals, "task": {"service": "chat"}}],
            "policies": ["edge"],
        }
    )
    rows = query("SELECT time_to_first_token_s, delay_s, time_per_output_token_s FROM tasks ORDER BY job_id")
    expected = simulate_token_by_token(requests, max_batch_size, cache_tokens)
    for row, (arrival_s, _, output), (first_s, last_s) in zip(rows, requests, expected, strict=True):
        per_token_s = (last_s - first_s) / (output - 1) if output > 1 else None
        assert row == pytest.approx((first_s - arrival_s, last_s - arrival_s, per_token_s), abs=1e-8)
    [(p95_s, task_energy_j, total_energy_j)] = query(
        "SELECT p95_time_to_first_token_s, task_energy_j, total_energy_j FROM summary"
    )
    assert p95_s == pytest.approx(sorted(row[0] for row in rows)[189], rel=0.01)
    assert task_energy_j == pytest.approx(total_energy_j)


def test_autoscaler_follows_kubernetes_formula(run):
    """desired = ceil(current * utilization / target), and a scale-down takes the maximum of its window."""
    task_counts = [9, 31, 55, 70, 20, 3, 3, 3, 0, 0, 0, 42, 15, 15, 15, 15]
    times = [f"{10 * i + 9 * j / count + 0.01} s" for i, count in enumerate(task_counts) for j in range(count)]
    autoscaling = {"min_count": 1, "target_utilization": "5%", "interval": "10 s", "scale_down_delay": "25 s"}
    query = run(
        {
            "duration": f"{10 * len(task_counts)} s",
            "cells": [
                {"edge": {"count": 6, "cores": 2, "speed": "1 GHz", "idle_power": "1 W", "autoscaling": autoscaling}}
            ],
            "workloads": [{"from": "controller", "arrivals": {"at": times}, "task": {"work": "100 Mcycles"}}],
            "policies": ["round-robin"],
        }
    )
    counts, recommendations = [1], []
    for task_count in task_counts[:-1]:
        utilization = 0.1 * task_count / (10 * 2 * counts[-1])
        recommendations.append(min(6, max(1, math.ceil(counts[-1] * utilization / 0.05 - 1e-9))))
        counts.append(max(recommendations[-1], min(counts[-1], max(recommendations[-3:]))))
    expected = [(pytest.approx(10 * sum(count > node for count in counts)),) for node in range(6)]
    assert query("SELECT energy_j FROM nodes ORDER BY node") == expected


@pytest.mark.parametrize("seed", range(30))
def test_random_scenarios_never_deadlock(run, seed):
    query = run(generate_scenario(seed, FEATURE_SETS[seed % len(FEATURE_SETS)]))
    assert query("SELECT count(*), sum(unfinished), min(done) > 0 FROM summary") == [(7, 0, 1)]
    assert query("SELECT count(*) FROM parts WHERE cold_start_s < 0 OR cold_start_s > wait_s + 1e-9") == [(0,)]
    assert query("SELECT count(*) FROM tasks WHERE time_to_first_token_s > delay_s + 0.02") == [(0,)]
    assert query("SELECT count(*) FROM summary WHERE NOT lost AND delay_bound_s > mean_delay_s + 1e-9") == [(0,)]


# The image takes 2 s to download, the start-up 1.02 s, and a task 1 s.
COLD_START = {
    "services": [{"name": "f", "image_size": "2.5 MB", "startup_time": "1.02 s"}],
    "cells": [
        {
            "devices": {"speed": "1 GHz", "energy": "1 nJ/cycle"},
            "radio": {"rate": "100 Mbps"},
            "edge": {"speed": "1 GHz"},
            "uplink": {"rate": "10 Mbps"},
        }
    ],
    "cloud": {"speed": "1 GHz"},
    "workloads": [{"arrivals": {"at": ["0 s", "10 s"]}, "task": {"service": "f", "work": "1 Gcycles"}}],
    "policies": ["edge"],
}


def test_start_up_ends_at_slot_boundary(run):
    query = run(COLD_START | {"slot": "250 ms"})
    assert query("SELECT delay_s FROM jobs") == [(4.25,), (1,)]


def test_language_model_is_refused_with_slots(mecsim, tmp_path):
    services = [{"name": "f", "llm": {"iteration_work": "1 Mcycles"}}]
    (tmp_path / "s.yaml").write_text(json.dumps(COLD_START | {"slot": "1 s", "services": services}))
    assert (
        "s.yaml:1: the iterations of `llm` do not end at multiples of `slot`"
        in mecsim("check", "s.yaml", status=2).stderr
    )


def test_image_download_drains_battery(run):
    """The image costs 2 J and a task 1 J, so the battery is depleted halfway through the second task."""
    cell = COLD_START["cells"][0] | {"radio": {"rate": "100 Mbps", "energy": "100 nJ/bit"}}
    cell["devices"] = cell["devices"] | {"battery": "3.5 J"}
    query = run(COLD_START | {"cells": [cell], "policies": ["local"]})
    assert query("SELECT status FROM jobs") == [("done",), ("failed",)]
    assert query("SELECT time_s FROM incidents") == [(pytest.approx(10.5),)]


@requires_worker
def test_image_is_downloaded_as_packets_on_ns3(run):
    """Headers add 42 bytes to each 1460."""
    query = run(COLD_START | {"network": "ns3"})
    assert query("SELECT cold_start_s FROM parts") == [(pytest.approx(2 * 1502 / 1460 + 1.02, abs=0.01),), (0,)]


@requires_worker
def test_random_scenario_finishes_on_ns3(run):
    scenario = generate_scenario(1) | {"network": "ns3", "episodes": 1, "duration": "8 s", "policies": ["random"]}
    scenario["services"] = [service | {"image_size": "200 kB"} for service in scenario["services"]]
    assert run(scenario)("SELECT unfinished, done > 0, cold_starts > 0 FROM summary") == [(0, 1, 1)]


def test_sweep_over_service_keys(run):
    sweep = {"services.f.keep_alive": ["1 s", "unlimited"], "services.f.batching.fixed_work": ["0 MI", "500 MI"]}
    services = [COLD_START["services"][0] | {"batching": {"max_size": 2}}]
    query = run(COLD_START | {"services": services, "sweep": sweep})
    expected = [(2, 3.02), (2, 3.52), (1, 2.51), (1, 3.01)]
    assert query("SELECT cold_starts, mean_delay_s FROM summary ORDER BY point") == list(map(pytest.approx, expected))
