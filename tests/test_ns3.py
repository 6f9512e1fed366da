"""Compares runs on ns-3 with hand derivations and with the flow model."""

import itertools
import struct
from collections import Counter

import pytest
from bench import ns3_accuracy
from conftest import PROGRAM, query_rows
from test_ns3_worker import requires_worker

pytestmark = requires_worker

PACKET_BITS = 1502 * 8  # 1460 bytes of payload, with the headers of TCP, IP and PPP


def create_upload_scenario(radio="", size="146 kB", devices=1, extra_keys="", workload=""):
    """Returns a scenario that by default uploads 100 full packets over 10 Mbps and 5 ms, for a task of 1 ms."""
    return f"""
cells:
  - devices: {{count: {devices}, speed: 1 GHz}}
    radio: {{{radio or "rate: 10 Mbps, latency: 5 ms"}}}
    edge: {{speed: 1 GHz, sharing: none}}
workloads:
  - {{name: w, task: {{size: {size}, work: 1 Mcycles}}, {workload}}}
policies: [edge]
{extra_keys}
"""


@pytest.fixture
def run_scenario(mecsim, tmp_path):
    """Returns a function that runs a scenario into a new database, and returns a query function for that database."""

    def run_and_open(scenario, *options, network="ns3"):
        database = tmp_path / f"{len(list(tmp_path.glob('*.db')))}.db"
        (tmp_path / "s.yaml").write_text(scenario)
        mecsim("run", "s.yaml", "-o", database, "--network", network, *options)
        return lambda sql: query_rows(database, sql)

    return run_and_open


def query_delays(query):
    return [delay for (delay,) in query("SELECT delay_s FROM jobs ORDER BY run_id, job_id")]


def query_packet_counts(query):
    """Returns (packets, drops, retransmissions) for each link direction that carried packets."""
    values = query("SELECT link, direction, packets, drops, retransmissions FROM links WHERE packets > 0")
    return {(link, direction): tuple(rest) for link, direction, *rest in values}


def test_upload_delay_matches_packet_count(run_scenario):
    query = run_scenario(create_upload_scenario())
    assert query_delays(query) == pytest.approx([100 * PACKET_BITS / 10e6 + 0.005 + 0.001], abs=1e-6)
    assert query("SELECT network FROM runs") == [("ns3",)]


def test_packets_are_counted_after_warm_up_over_all_episodes(run_scenario):
    extra_keys = "episodes: 3\nwarmup: 5 s\nduration: 20 s"
    query = run_scenario(create_upload_scenario(extra_keys=extra_keys, workload="arrivals: {at: [0 s, 10 s]}"))
    assert query_packet_counts(query) == {("radio0", "up"): (300, 0, 0), ("radio0", "down"): (300, 0, 0)}
    assert query_delays(query) == pytest.approx([query_delays(query)[0]] * 6, abs=1e-9)


def test_fresh_connection_has_handshake_and_slow_start(run_scenario):
    # 30 packets at 1 Gbps: the handshake, a round trip for the first 10, and a one-way trip for the other 20.
    query = run_scenario(
        create_upload_scenario("rate: 1 Gbps, latency: 50 ms", "43.8 kB", extra_keys="tcp: {connections: fresh}")
    )
    assert query_delays(query) == pytest.approx([0.1 + 0.1 + 0.05 + 21 * PACKET_BITS / 1e9 + 0.001], abs=1e-5)


def test_split_task_parts_share_radio(run_scenario):
    scenario = """
cells:
  - devices: {speed: 1 GHz}
    radio: {rate: 100 Mbps, latency: 2 ms}
    edge: {speed: 4 GHz}
    uplink: {rate: 20 Mbps, latency: 20 ms}
cloud: {speed: 20 GHz}
workloads:
  - {name: w, task: {size: 5 MB, work: 10 cycles/bit, result: 100 kB}}
policies: [{name: split, local: 0.2, edge: 0.6, cloud: 0.2}]
"""
    parts = dict(run_scenario(scenario)("SELECT tier, upload_s FROM parts"))
    # The uplink limits the cloud part to 20 Mbps. The edge part gets 80 Mbps, minus what is queued at the uplink.
    headers = 1502 / 1460
    assert parts["local"] == 0
    assert parts["cloud"] == pytest.approx(0.4 * headers + 0.022, rel=0.001)
    assert parts["edge"] == pytest.approx(0.3 * headers + 0.002, rel=0.03)


RING_SCENARIO = """
cells:
  - {count: 5, edge: {speed: 1 GHz}}
mec_links: {rate: 10 Mbps, latency: 5 ms, layout: ring}
workloads:
  - name: w
    from: controller
    dag:
      tasks: [{name: a, work: 1 Mcycles, pin: edge0}, {name: b, work: 1 Mcycles, pin: edge2}]
      edges: [{from: a, to: b, data: 146 kB}]
policies: [greedy]
"""


def test_dag_data_follows_model_route(run_scenario):
    query = run_scenario(RING_SCENARIO)
    assert query_delays(query) == pytest.approx([101 * PACKET_BITS / 10e6 + 0.01 + 0.002], abs=1e-6)
    assert {
        link: values[0] for (link, direction), values in query_packet_counts(query).items() if direction == "up"
    } == {
        "mec0-1": 100,
        "mec1-2": 100,
    }


def test_link_fault_reroutes_remaining_bytes(run_scenario):
    # Packet k arrives (k + 1) x 1.2 + 10 ms after the start at 1 ms, so 40 have arrived by the fault.
    query = run_scenario(RING_SCENARIO + "faults: [{link: mec0-1, at: 61 ms}]")
    assert query_packet_counts(query)["mec0-4", "up"][0] == 60
    assert query_delays(query) == pytest.approx([0.061 + 62 * PACKET_BITS / 10e6 + 0.015 + 0.001], abs=1e-6)


GRAPH_SCENARIO = """
cells: [{devices: {count: 1, speed: 1 GHz}, radio: {rate: 10 Mbps, latency: 1 ms}, site: access}]
switches: [{name: access}, {name: core}, {name: far}]
links:
  - {between: [access, far], rate: 1 Gbps, latency: 9 ms, name: detour}
  - {between: [access, core], rate: 5 Mbps, latency: 2 ms, name: a_link_whose_name_is_too_long_for_a_capture_one}
  - {between: [core, far], rate: 20 Mbps, latency: 3 ms, name: a_link_whose_name_is_too_long_for_a_capture_two}
cloud: {site: far, speed: 1 GHz}
workloads: [{task: {size: 146 kB, work: 1 Mcycles}}]
policies: [cloud]
"""


def test_packets_follow_least_latency_route_through_switches(run_scenario, tmp_path):
    # 100 packets cross the slowest link, and the other two links each forward one more.
    query = run_scenario(GRAPH_SCENARIO, "--pcap", "captures")
    expected_s = PACKET_BITS * (1 / 10e6 + 100 / 5e6 + 1 / 20e6) + 0.006 + 0.001
    assert query_delays(query) == pytest.approx([expected_s], abs=1e-6)
    assert ("detour", "up") not in query_packet_counts(query)
    assert len(list((tmp_path / "captures").iterdir())) == 3


def test_dropped_job_releases_link(run_scenario):
    scenario = create_upload_scenario(
        "rate: 10 Mbps, latency: 5 ms, energy: 1000 nJ/bit", "10 MB", workload="deadline: 1 s, on_deadline: drop"
    )
    second_workload = "  - {name: later, arrivals: {at: [2 s]}, task: {size: 146 kB, work: 1 Mcycles}}\npolicies:"
    jobs = run_scenario(scenario.replace("policies:", second_workload))(
        "SELECT status, delay_s, energy_j FROM jobs ORDER BY job_id"
    )
    arrived_packets = int((1 - 0.005) * 10e6 / PACKET_BITS)
    assert jobs[0] == ("dropped", None, pytest.approx(arrived_packets * 1460 * 8e-6))
    assert jobs[1][:2] == ("done", pytest.approx(100 * PACKET_BITS / 10e6 + 0.006, abs=1e-6))


DYNAMIC_SCENARIOS = {
    "node fault": create_upload_scenario(size="1 MB", extra_keys="faults: [{node: device0, at: 200 ms}]"),
    "battery": create_upload_scenario("rate: 10 Mbps, energy: 1000 nJ/bit", "1 MB").replace(
        "count: 1,", "battery: 2 J,"
    ),
    "radio fault": create_upload_scenario(size="1 MB", extra_keys="faults: [{link: radio0, at: 200 ms, for: 1 s}]"),
    "speed levels": create_upload_scenario(size="1 MB").replace("sharing: none", "speed_levels: [500 MHz, 1 GHz]"),
    "stop": create_upload_scenario(size="1 MB", extra_keys="stop: 300 ms\nepisodes: 2"),
    "movement": """
cells:
  - count: 2
    positions: {at: [[0 m, 0 m], [200 m, 0 m]]}
    radio: {rate: 4 Mbps, latency: 1 ms}
    edge: {speed: 1 GHz}
devices:
  speed: 1 GHz
  positions: {at: [[0 m, 0 m]]}
  movement: {random_waypoint: {speed: 200 m/s, area: [200 m, 10 m]}}
mec_links: {rate: 100 Mbps, latency: 1 ms}
workloads:
  - {name: w, task: {size: 2 MB, work: 1 Mcycles, result: 100 kB}}
policies: [edge]
""",
}


@pytest.mark.parametrize("name", DYNAMIC_SCENARIOS)
def test_faults_batteries_and_mobility_match_flow_model(run_scenario, name):
    sql = "SELECT status, coalesce(delay_s, 0), energy_j FROM jobs ORDER BY job_id"
    for packets, flow in zip(
        run_scenario(DYNAMIC_SCENARIOS[name])(sql),
        run_scenario(DYNAMIC_SCENARIOS[name], network="flow")(sql),
        strict=True,
    ):
        assert packets[0] == flow[0]
        assert packets[1:] == pytest.approx(flow[1:], rel=0.08)


@pytest.mark.parametrize("algorithm", ["newreno", "cubic", "bbr"])
def test_lost_packets_are_counted_and_retransmitted(run_scenario, algorithm):
    query = run_scenario(
        create_upload_scenario("rate: 100 Mbps, latency: 5 ms, packet_loss: 0.02", "2920 kB"),
        "--set",
        f"tcp.congestion_control={algorithm}",
    )
    packets, drops, retransmissions = query_packet_counts(query)["radio0", "up"]
    assert drops == pytest.approx(0.02 * packets, rel=0.5)
    assert retransmissions >= drops
    assert packets >= 2000 + drops
    assert query_delays(query)[0] > 2000 * PACKET_BITS / 100e6 + 0.006


def test_warm_bbr_connection_starts_at_link_rate(run_scenario):
    scenario = create_upload_scenario("rate: 100 Mbps, latency: 10 ms", "5840 kB")
    query = run_scenario(scenario, "--set", "tcp.congestion_control=bbr")
    assert query_delays(query) == pytest.approx([4000 * PACKET_BITS / 100e6 + 0.011], rel=0.05)


def test_only_codel_queues_drop(run_scenario):
    scenario = create_upload_scenario("rate: 50 Mbps, latency: 20 ms", "1 MB", devices=4)
    assert query_packet_counts(run_scenario(scenario))["radio0", "up"][1] == 0
    assert query_packet_counts(run_scenario(scenario, "--set", "tcp.queue=fq_codel"))["radio0", "up"][1] > 0


CONTENDED_SCENARIO = """
duration: 1 s
episodes: 2
replications: 2
cells:
  - count: 2
    devices: {count: 3, speed: 1 GHz, energy: 20 nJ/bit}
    radio: {rate: 36 Mbps, latency: 2 ms, energy: 20 nJ/bit, packet_loss: 0.005}
    edge: {speed: 4 GHz, energy: 40 nJ/bit}
    uplink: {rate: 50 Mbps, latency: 10 ms, energy: 30 nJ/bit}
cloud: {speed: 20 GHz, energy: 80 nJ/bit, sharing: none}
workloads:
  - name: frame
    arrivals: {poisson: 2/s}
    deadline: 100 ms
    task: {size: {uniform: [20 kB, 80 kB]}, work: 500 cycles/bit, result: 2 kB}
policies: [random]
"""
ALL_JOBS_SQL = (
    "SELECT replication, job_id, jobs.status, delay_s, energy_j FROM jobs JOIN runs USING (run_id) ORDER BY 1, 2"
)


@pytest.mark.parametrize("technology", ["link", "wifi", "lte"])
def test_results_are_deterministic_across_thread_counts(run_scenario, technology):
    override = ("--set", f"cells.0.radio.technology={technology}")
    first, second = (run_scenario(CONTENDED_SCENARIO, *override, "-j", threads)(ALL_JOBS_SQL) for threads in (1, 2))
    assert len(first) > 20
    assert first == second


def test_agent_trained_on_flow_model_runs_on_ns3(run_scenario):
    scenario = CONTENDED_SCENARIO.replace("[random]", "[local, {name: hierarchical, train_episodes: 300}]").replace(
        "ions: 2", "ions: 1"
    )
    packets, flow = run_scenario(scenario), run_scenario(scenario, network="flow")
    curve = "SELECT episode, train_reward, test_reward FROM training ORDER BY episode"
    assert packets(curve) == flow(curve) != []
    met = dict(packets("SELECT policy, met_fraction FROM summary"))
    assert met["hierarchical"] > met["local"] + 0.3
    assert query_packet_counts(packets)["radio0", "up"][0] > 0


def test_capture_contains_all_packets_with_simulated_timestamps(run_scenario, tmp_path):
    run_scenario(
        create_upload_scenario(workload="arrivals: {at: [3 s]}", extra_keys="duration: 4 s"), "--pcap", "captures"
    )
    (capture,) = (tmp_path / "captures").iterdir()
    assert capture.name.endswith("-episode0-radio0.pcap")
    data = capture.read_bytes()
    magic, *_, link_type = struct.unpack_from("<IHHiIII", data)
    assert (magic, link_type) == (0xA1B23C4D, 9)  # nanoseconds, PPP
    offset, sizes = 24, Counter()
    while offset < len(data):
        seconds, _, captured_size, size = struct.unpack_from("<IIII", data, offset)
        assert seconds == 3
        sizes[size] += 1
        offset += 16 + captured_size
    assert sizes == {1502: 100, 42: 100}


def test_large_wired_transfers_match_uncorrected_flow_model(run_scenario):
    scenario = create_upload_scenario(
        "rate: 200 Mbps, latency: 10 ms", "5 MB", devices=2, workload="arrivals: {at: [0 s, 100 ms]}"
    )
    assert query_delays(run_scenario(scenario)) == pytest.approx(
        query_delays(run_scenario(scenario, network="flow")), rel=0.05
    )


@pytest.mark.parametrize("configuration", ns3_accuracy.CONFIGURATIONS[:4], ids=lambda configuration: configuration.name)
def test_correction_error_is_below_three_percent_on_wired_links(tmp_path, configuration):
    cases = itertools.product([10_000, 100_000, 1_000_000], [1, 2, 4])
    corrected = [
        ns3_accuracy.compare_with_ns3(PROGRAM, tmp_path, ns3_accuracy.create_upload_scenario(configuration, *case))[1]
        for case in cases
    ]
    assert ns3_accuracy.summarize_errors(corrected).mean < 0.03


@pytest.mark.parametrize(("technology", "rate"), [("wifi", 39), ("wifi", 390), ("lte", 18), ("lte", 75)])
def test_wireless_throughput_is_near_nominal_rate_in_both_directions(run_scenario, technology, rate):
    scenario = create_upload_scenario(
        f"rate: {rate} Mbps, technology: {technology}", "1 MB, result: 1 MB", extra_keys="tcp: {correction: true}"
    )
    sql = "SELECT upload_s, download_s FROM parts"
    (packets,) = run_scenario(scenario)(sql)
    assert all(8 / rate < time_s < 2 * 8 / rate for time_s in packets)
    assert run_scenario(scenario, network="flow")(sql)[0] == pytest.approx(packets, rel=0.2)


CANCELLATION_SCENARIO = """
duration: 3 s
cells:
  - devices: {count: 8, speed: 1 GHz}
    radio: {rate: 36 Mbps, latency: 2 ms, packet_loss: 0.03}
    edge: {speed: 4 GHz}
faults: [{link: radio0, mean_time_to_failure: 500 ms, mean_time_to_repair: 100 ms}]
workloads:
  - name: w
    arrivals: {poisson: 5/s}
    deadline: {uniform: [1 ms, 400 ms]}
    on_deadline: drop
    task: {size: {exponential: 40 kB}, work: 10 cycles/bit, result: 1 B}
policies: [edge]
"""


@pytest.mark.parametrize("connections", ["warm", "fresh"])
def test_connections_close_cleanly_under_loss_and_cancellation(run_scenario, monkeypatch, connections):
    # ns-3's libraries are not built with a sanitizer, so make glibc overwrite freed memory to expose use after free.
    monkeypatch.setenv("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0:glibc.malloc.perturb=165")
    statuses = run_scenario(CANCELLATION_SCENARIO, "--set", f"tcp.connections={connections}")(
        "SELECT DISTINCT status FROM jobs ORDER BY 1"
    )
    assert statuses == [("done",), ("dropped",)]
