"""Prints the table in docs/ns3.md: the error of the flow model's per-transfer delays relative to ns-3."""

import argparse
import itertools
import json
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

SIZES_BYTES = [10_000, 100_000, 1_000_000, 10_000_000]
FLOW_COUNTS = [1, 2, 4, 8]
RADIO = {"rate": "100 Mbps", "latency": "5 ms"}
UPLINK = {"rate": "30 Mbps", "latency": "20 ms"}
OTHER_RADIO = {"rate": "400 Mbps", "latency": "1 ms"}
OTHER_UPLINK = {"rate": "80 Mbps", "latency": "8 ms"}


@dataclass
class Configuration:
    name: str
    radio: dict = field(default_factory=RADIO.copy)
    tcp: dict = field(default_factory=dict)
    two_bottlenecks: bool = False  # every second transfer continues to the cloud over a slower uplink
    uplink: dict = field(default_factory=UPLINK.copy)


FRESH = {"connections": "fresh"}
CONFIGURATIONS = [
    Configuration("One bottleneck, warm"),
    Configuration("Two bottlenecks, warm", two_bottlenecks=True),
    Configuration("One bottleneck, fresh", tcp=FRESH),
    Configuration("Two bottlenecks, fresh", tcp=FRESH, two_bottlenecks=True),
    Configuration("Two other bottlenecks, warm", OTHER_RADIO, {}, True, OTHER_UPLINK),
    Configuration("Two other bottlenecks, fresh", OTHER_RADIO, FRESH, True, OTHER_UPLINK),
    Configuration(
        "Two bottlenecks, fresh, Cubic, `fq_codel`",
        RADIO,
        FRESH | {"congestion_control": "cubic", "queue": "fq_codel"},
        True,
    ),
    Configuration("One bottleneck, warm, `packet_loss: 0.001`", RADIO | {"packet_loss": 0.001}),
    Configuration("Wi-Fi at 195 Mbps, warm", {"rate": "195 Mbps", "latency": "1 ms", "technology": "wifi"}),
    Configuration("Wi-Fi at 195 Mbps, fresh", {"rate": "195 Mbps", "latency": "1 ms", "technology": "wifi"}, FRESH),
    Configuration("LTE at 75 Mbps, warm", {"rate": "75 Mbps", "latency": "1 ms", "technology": "lte"}),
    Configuration("LTE at 75 Mbps, fresh", {"rate": "75 Mbps", "latency": "1 ms", "technology": "lte"}, FRESH),
]


def create_upload_scenario(configuration: Configuration, size: int, flow_count: int) -> dict:
    """Each device uploads once. Start times are spaced by a quarter of the uncontended upload time."""
    node = {"speed": "1 GHz", "sharing": "none"}
    gap_s = 8 * size / (float(configuration.radio["rate"].split()[0]) * 1e6) / 4
    workloads = [
        {
            "name": f"flow{i}",
            "from": [f"device{i}"],
            "arrivals": {"at": [f"{i * gap_s} s"]},
            "task": {
                "size": f"{size} B",
                "work": "1 cycles",
                "pin": "cloud0" if configuration.two_bottlenecks and i % 2 == 0 else "edge0",
            },
        }
        for i in range(flow_count)
    ]
    cell = {
        "devices": node | {"count": flow_count},
        "radio": configuration.radio,
        "edge": node,
        "uplink": configuration.uplink,
    }
    return {"cells": [cell], "cloud": node, "workloads": workloads, "policies": ["random"], "tcp": configuration.tcp}


def create_stream_scenario(connections: str, size: dict, slowdown: float, duration_s: float) -> dict:
    """Poisson uploads to the edge and the cloud. A mean `size` of 400 kB x `slowdown` gives a link load of 2/3."""
    node = {"speed": "1 GHz", "sharing": "none"}
    task = {"size": size, "work": "1 cycles"}
    return {
        "duration": f"{duration_s} s",
        "cells": [{"devices": node | {"count": 8}, "radio": RADIO, "edge": node, "uplink": UPLINK}],
        "cloud": node,
        "workloads": [
            {"name": pin, "arrivals": {"poisson": f"{rate / slowdown}/s"}, "task": task | {"pin": pin}}
            for pin, rate in [("edge0", 1.8), ("cloud0", 0.8)]
        ],
        "policies": ["random"],
        "tcp": {"connections": connections},
    }


def simulate_delays(mecsim: Path, temporary_directory: Path, scenario: dict, *options: str) -> list[float]:
    file, database = temporary_directory / "transfers.yaml", temporary_directory / "transfers.db"
    file.write_text(json.dumps(scenario))
    subprocess.run([mecsim, "run", file, "-o", database, "--quiet", *options], check=True, stdout=subprocess.DEVNULL)
    with closing(sqlite3.connect(database)) as connection:
        sql = "SELECT delay_s FROM jobs WHERE run_id = (SELECT max(run_id) FROM runs) ORDER BY job_id"
        return [delay for (delay,) in connection.execute(sql)]


class Errors(NamedTuple):
    """Absolute values of the errors relative to ns-3."""

    of_mean: float  # of the mean delay
    mean: float  # of the per-transfer errors
    maximum: float


def compute_errors(flow_delays: list[float], packet_delays: list[float]) -> Errors:
    relative_errors = [abs(flow / packet - 1) for flow, packet in zip(flow_delays, packet_delays, strict=True)]
    return Errors(abs(fmean(flow_delays) / fmean(packet_delays) - 1), fmean(relative_errors), max(relative_errors))


def compare_with_ns3(mecsim: Path, temporary_directory: Path, scenario: dict) -> list[Errors]:
    """Returns the errors of the flow model without and with the TCP correction."""
    packet_delays = simulate_delays(mecsim, temporary_directory, scenario, "--network", "ns3")
    return [
        compute_errors(
            simulate_delays(mecsim, temporary_directory, scenario, "--set", f"tcp.correction={enabled}"), packet_delays
        )
        for enabled in ("false", "true")
    ]


def summarize_errors(cases: list[Errors]) -> Errors:
    """Weights each case equally, regardless of its number of transfers."""
    of_means, means, maxima = zip(*cases, strict=True)
    return Errors(fmean(of_means), fmean(means), max(maxima))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mecsim", type=Path, nargs="?", default=Path(__file__).resolve().parents[2] / "build/mecsim")
    parser.add_argument("--only", default="", help="run only the configurations whose names contain this string")
    arguments = parser.parse_args()
    print("| Set-up | Plain: of the mean | mean | worst | Corrected: of the mean | mean | worst |\n" + "|---" * 7 + "|")
    table = {
        configuration.name: [
            create_upload_scenario(configuration, *case) for case in itertools.product(SIZES_BYTES, FLOW_COUNTS)
        ]
        for configuration in CONFIGURATIONS
    }
    for kind in ("warm", "fresh"):
        table[f"Poisson stream of 400 kB, {kind}, load 2/3"] = [
            create_stream_scenario(kind, {"exponential": "400 kB"}, 1, 30)
        ]
    for load, slowdown in [("1/3", 30), ("2/3", 15)]:
        large = create_stream_scenario("warm", {"uniform": ["5 MB", "7 MB"]}, slowdown, 8 * slowdown)
        table[f"Poisson stream of 5 to 7 MB, warm, load {load}"] = [large]
    with tempfile.TemporaryDirectory() as directory:
        for name, scenarios in table.items():
            if arguments.only in name:
                cases = [compare_with_ns3(arguments.mecsim, Path(directory), scenario) for scenario in scenarios]
                metrics = [f"{metric:.1%}" for model in zip(*cases, strict=True) for metric in summarize_errors(model)]
                print("|", " | ".join([name, *metrics]), "|", flush=True)


if __name__ == "__main__":
    main()
