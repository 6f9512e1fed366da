"""The rows of the `features` benchmark: the overrides that add each feature to one base scenario.

`$size` is 100 or 1,000 servers, each with 10 devices. `$rate` is each device's tasks per second, and loads
the edge servers to 28% or 94%. features.py defines the other variables.
"""

BASE_SCENARIO = """\
duration: $duration s
cells:
  - count: $size
    devices: {count: 10, speed: 1 GHz, energy: 1 nJ/cycle}
    radio: {rate: 100 Mbps, latency: 2 ms}
    edge: {speed: 4 GHz, cores: 2}
    uplink: {rate: 100 Mbps, latency: 20 ms}
cloud: {speed: 10 GHz, cores: $size}
mec_links: {layout: mesh, rate: 1 Gbps, latency: 1 ms}
workloads:
  - arrivals: {poisson: $rate/s}
    deadline: 1 s
    task: {size: {uniform: [100 kB, 500 kB]}, work: {uniform: [300 Mcycles, 1.2 Gcycles]}, result: 20 kB}
policies: [edge]
"""


def select_policy(policy: str) -> str:
    return f"policies=[{policy}]"


EDGE, RADIO, DEVICES, WORKLOAD = "cells.0.edge", "cells.0.radio", "cells.0.devices", "workloads.0"
GREEDY, LEAST_LOADED = select_policy("greedy"), select_policy("least-loaded")
REACHABLE = select_policy("{name: edge, edge_scope: reachable}")
RING = "mec_links.layout=ring"
ONE_CELL = ["cells.0.count=1", "mec_links=null", f"{DEVICES}.count=$device_count", f"{RADIO}.rate=$total_mbps Mbps"]
SERVER_POOL = [*ONE_CELL, f"{EDGE}.count=$size"]
DAG = [
    f"{WORKLOAD}.task=null",
    f"{WORKLOAD}.arrivals.poisson=$dag_rate/s",
    f"{WORKLOAD}.dag.random={{tasks: 10, work: {{uniform: [300 Mcycles, 1.2 Gcycles]}}, data: 100 kB}}",
]
POSITIONS = [
    f"{DEVICES}=null",
    "cells.0.positions={grid: 300 m, origin: [150 m, 150 m]}",
    f"{RADIO}={{bandwidth: 40 MHz, latency: 2 ms}}",
    "devices={count: $device_count, speed: 1 GHz, positions: {random: [$width m, $width m]}}",
]
MOBILITY = [*POSITIONS, f"{RADIO}.shadowing=6 dB", "devices.movement.random_waypoint.speed={uniform: [1 m/s, 14 m/s]}"]
TREE = [
    "mec_links=null",
    "cells.0.name=access",
    "cells.0.uplink=null",
    "cloud.site=core",
    "switches=[{name: agg, count: 10}, core]",
    "links=[{between: [access, agg], rate: 200 Mbps, latency: 1 ms}, "
    "{between: [agg, core], rate: $trunk_mbps Mbps, latency: 2 ms}]",
]
TOPOLOGY = [
    "mec_links=null",
    "cells.0.site=topology",
    "topology={file: $directory/topology.gml, rate: 1 Gbps, latency: 1 ms}",
]
FAULT_TIMES = "mean_time_to_failure: 100 s, mean_time_to_repair: 2 s"
SERVICES = [
    "services=[{name: f, count: $size, memory: 1 GB, image_size: 1 MB, startup_time: 0.1 s, keep_alive: 10 s}]",
    f"{EDGE}.memory=16 GB",
    f"{WORKLOAD}.task.service={{group: f, zipf: 1.1}}",
]

FEATURES = {
    # Policies
    "edge": [],
    "local": [select_policy("local")],
    "cloud": [select_policy("cloud")],
    "split": [select_policy("{name: split, local: 0.1, edge: 0.6, cloud: 0.3}")],
    "random": [select_policy("random")],
    "round-robin": [select_policy("round-robin")],
    "least-loaded": [LEAST_LOADED],
    "greedy": [GREEDY],
    "reachable": [REACHABLE],
    "greedy-reachable": [select_policy("{name: greedy, edge_scope: reachable}")],
    "marginal-cost": [select_policy("marginal-cost")],
    "drift-plus-penalty": [select_policy("drift-plus-penalty")],
    "prices": [GREEDY, "objective.cost=1", "cloud.price_per_busy_core_hour=0.05", f"{EDGE}.price_per_hour=0.2"],
    "slo": [f"{WORKLOAD}.slo={{p99_delay: 2 s, met_fraction: 90%}}"],
    "observation-delay": [LEAST_LOADED, "observation.delay=10 ms"],
    "unequal-speeds": [f"{EDGE}.speed={{uniform: [4 GHz, 5 GHz]}}"],
    "server-pool": SERVER_POOL,
    "server-pool-greedy": [*SERVER_POOL, GREEDY],
    # DAGs
    "dag": DAG,
    **{f"dag-{name}": [*DAG, select_policy(name)] for name in ("greedy", "shortest-job", "heft", "cpop", "peft")},
    "dag-link-contention": [*DAG, select_policy("{name: heft, link_contention: true}")],
    # Computation and arrivals
    "fair-sharing": [f"{EDGE}.sharing=fair"],
    "fair-per-source": [f"{EDGE}.sharing=fair_per_source"],
    "cpu-shares": [f"{EDGE}.sharing=fair", f"{WORKLOAD}.task.cpu_share=0.4"],
    "priorities": [f"{EDGE}.sharing=priority", f"{WORKLOAD}.priority=1"],
    "preemption": [f"{EDGE}.sharing=edf", f"{EDGE}.preemptive=true", f"{WORKLOAD}.deadline={{uniform: [0.3 s, 3 s]}}"],
    "drops": [f"{WORKLOAD}.on_deadline=drop_early", f"{EDGE}.queue_limit=8"],
    "timeouts": [f"{WORKLOAD}.timeout=2 s", f"{WORKLOAD}.retries=1"],
    "speed-levels": [GREEDY, f"{DEVICES}.speed_levels=[0.5 GHz, 0.75 GHz]", f"{DEVICES}.capacitance=1e-27"],
    "slots": ["slot=10 ms"],
    "closed-loop": [f"{WORKLOAD}.arrivals={{think_time: {{exponential: $think_time s}}}}"],
    "on-off": [f"{WORKLOAD}.arrivals.on_time={{exponential: 9 s}}", f"{WORKLOAD}.arrivals.off_time=1 s"],
    "arrival-trace": [f"{WORKLOAD}.arrivals={{trace: $directory/arrivals.csv}}"],
    "batteries": [f"{DEVICES}.battery=1 kJ", f"{RADIO}.energy=10 nJ/bit"],
    "harvesting": [f"{DEVICES}.battery=10 J", f"{DEVICES}.harvest_power={{uniform: [0 W, 2 W]}}", GREEDY],
    # Networks
    "ring": [RING, REACHABLE],
    "tree-cloud": [*TREE, select_policy("cloud")],
    "tree-least-loaded": [*TREE, LEAST_LOADED],
    "tree-reachable": [*TREE, REACHABLE],
    "topology-file": [*TOPOLOGY, REACHABLE],
    "rate-trace": [f"{RADIO}.rate={{trace: $directory/rates.csv}}"],
    "tcp-correction": ["tcp.correction=true", "cells.0.uplink.packet_loss=0.0001", select_policy("random")],
    "server-faults": [f"faults=[{{node: edge, {FAULT_TIMES}}}]", f"{WORKLOAD}.retries=2"],
    "link-faults": [RING, f"faults=[{{link: uplink, {FAULT_TIMES}}}]", select_policy("cloud")],
    "backhaul-faults": [RING, f"faults=[{{link: mec_links, {FAULT_TIMES}}}]", REACHABLE],
    # Radios
    "positions": POSITIONS,
    "fading": [*POSITIONS, f"{RADIO}.fading=rayleigh"],
    "mobility": MOBILITY,
    "mobility-reachable": [*MOBILITY, select_policy("{name: greedy, edge_scope: reachable}")],
    "radio-faults": [*POSITIONS, f"faults=[{{link: radio, {FAULT_TIMES}}}]"],
    "interference": [*POSITIONS, f"{RADIO}.frequency_reuse=3"],
    "ofdma": [*POSITIONS, f"{RADIO}.access=ofdma"],
    "transmit-queues": [f"{RADIO}.sharing=per_device", f"{RADIO}.transmit_queue=fifo"],
    "bandwidth-shares": [f"{WORKLOAD}.task.bandwidth_share=0.5"],
    # Services
    "services": SERVICES,
    "services-greedy": [*SERVICES, GREEDY],
    "batching": [
        "services=[{name: m, preload: edge, batching: {max_size: 8, max_wait: 20 ms, fixed_work: 10 Mcycles}}]",
        f"{WORKLOAD}.task.service=m",
    ],
    "language-model": [
        "services=[{name: m, preload: edge, llm: {iteration_work: 20 Mcycles, decode_work: 3 Mcycles}}]",
        f"{WORKLOAD}.task={{service: m, size: 1 kB, result: 1 kB, prompt_tokens: 100, "
        "output_tokens: {uniform: [10, 200]}}",
    ],
    "autoscaling": [*SERVER_POOL, f"{EDGE}.autoscaling={{min_count: $half_size, interval: 0.5 s, boot_time: 0.1 s}}"],
}
