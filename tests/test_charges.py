"""Cost and carbon, against hand calculations."""

import pytest
from conftest import query_rows
from python_package import mecsim as package
from study_support import write_file

ENERGY = "idle_power: 1 kW, busy_power: 3 kW"
# 0.1 in the first hour, 0.5 in the second, and so on.
PRICES = "time (h),price\n0,0.1\n1,0.5\n"
OFFLOAD = """\
cells:
  - devices: {speed: 1 GHz}
    radio: {rate: 8 Gbps}
    edge: {speed: 2 GHz, idle_power: 0 W, busy_power: 3.6 kW, price_per_busy_core_hour: 36, carbon_intensity: 100 g/kWh}
    uplink: {rate: 8 Gbps, price_per_gb: 0.01}
cloud: {speed: 4 GHz, busy_power: 3.6 kW, carbon_intensity: 800 g/kWh}
workloads: [{deadline: 1.5 s, task: {size: 100 MB, work: 2 Gcycles}}]
"""


@pytest.fixture
def run_scenario(mecsim, tmp_path):
    """Returns a function that runs a scenario, and returns the rows of a query as one flat list."""

    def run_and_query(text, sql="SELECT cost FROM summary", *options):
        write_file(tmp_path, PRICES, "prices.csv")
        (tmp_path / "results.db").unlink(missing_ok=True)
        mecsim("run", write_file(tmp_path, text), *options)
        return [value for row in query_rows(tmp_path / "results.db", sql) for value in row]

    return run_and_query


def create_scenario(server, top="duration: 2 h", arrivals="[0 s]", work="1800 Gcycles"):
    return f"""\
{top}
cells: [{{edge: {{speed: 1 GHz, {server}}}}}]
workloads: [{{from: controller, arrivals: {{at: {arrivals}}}, task: {{work: {work}}}}}]
policies: [edge]
"""


def test_uptime_is_charged_after_the_warmup_and_outside_faults_in_each_episode(run_scenario):
    top = "duration: 4 h\nwarmup: 1 h\nepisodes: 2\nfaults: [{node: edge0, at: 2 h, for: 30 min}]"
    server = "cores: 4, price_per_hour: 2, price_per_core_hour: 0.25, price_per_busy_core_hour: 10"
    # 2.5 h at 3, and the 0.5 h of the second job with the 0.25 h of the first that follow the warm-up.
    assert run_scenario(create_scenario(server, top, "[45 min, 3 h]")) == pytest.approx([2 * (7.5 + 7.5)])


def test_servers_that_autoscaling_switches_off_are_free(run_scenario):
    scenario = create_scenario("count: 3, price_per_hour: 1, autoscaling: {min_count: 1}", work="1 Gcycles")
    assert run_scenario(scenario, "SELECT cost FROM nodes ORDER BY node") == pytest.approx([2, 0, 0])


@pytest.mark.parametrize(
    ("top", "arrivals", "server", "expected"),
    [
        # Idle: 0.1 + 0.5. The job draws 2 kW more for 0.25 h at each price.
        ("duration: 2 h", "[45 min]", "", 0.6 + 0.05 + 0.25),
        ("duration: 2 h", "[45 min]", ", pue: 1.5", 1.5 * 0.9),
        # The trace repeats after 2 h. The job ends in the drain, where only its own energy counts.
        ("duration: 3 h", "[165 min]", "", 0.7 + 0.05 + 0.25),
        # Two jobs share the core from 0.75 h to 1.75 h.
        ("duration: 2 h", "[45 min, 45 min]", ", sharing: fair", 0.6 + 0.05 + 0.75),
        ("duration: 2 h\nwarmup: 54 min", "[45 min, 54 min]", "", 0.51 + 0.02 + 0.75),
        ("duration: 2 h\nepisodes: 3", "[45 min]", "", 3 * 0.9),
        ("duration: 2 h\nfaults: [{node: edge0, at: 45 min, for: 30 min}]", "[0 s]", "", 0.45 + 0.1),
        ("stop: 66 min", "[45 min]", "", 0.15 + 0.05 + 0.1),
        ("name: without-duration", "[45 min]", "", 0.225 + 0.3),
    ],
)
def test_energy_is_charged_at_the_price_of_its_time(run_scenario, top, arrivals, server, expected):
    server = f"{ENERGY}, electricity_price: {{trace: prices.csv, repeat: true}}{server}"
    assert run_scenario(create_scenario(server, top, arrivals)) == pytest.approx([expected])


def test_carbon_trace_takes_its_unit_from_the_header(run_scenario, tmp_path):
    write_file(tmp_path, "\ufeffTime (min);Carbon intensity (GCO2EQ/KWH)\r\n0;100\r\n90;500\r\n", "carbon.csv")
    scenario = create_scenario("idle_power: 2 kW, carbon_intensity: {trace: carbon.csv, repeat: false}")
    assert run_scenario(scenario, "SELECT carbon_g, cost FROM summary") == pytest.approx([300 + 500, 0])


@pytest.mark.parametrize(
    ("price", "rows"),
    [
        ("250 EUR/MWh", ""),
        ("25 ct/kWh", ""),
        ("{trace: p.csv}", "time (h),PRICE ($/MWH)\n0,100\n1,400\n"),
        ("{trace: p.csv, price_column: spot, price_unit: /MWh}", "time (h),spot\n0,100\n1,400\n"),
    ],
)
def test_electricity_price_takes_a_unit(run_scenario, tmp_path, price, rows):
    write_file(tmp_path, rows, "p.csv")
    assert run_scenario(create_scenario(f"idle_power: 1 kW, electricity_price: {price}")) == pytest.approx([0.5])


def test_constant_trace_equals_constant_price_with_batches_preemption_and_faults(run_scenario, tmp_path):
    write_file(tmp_path, "time (s),price\n0,0.3\n0.37,0.3\n", "flat.csv")
    scenario = """\
duration: 40 s
warmup: 5 s
episodes: 2
cells:
  - edge: {count: 2, speed: 1 GHz, idle_power: 1 kW, busy_power: 3 kW, electricity_price: PRICE, sharing: priority,
           preemptive: true}
services: [{name: s, batching: {max_size: 4, max_wait: 100 ms}}]
faults: [{node: edge0, mean_time_to_failure: 10 s, mean_time_to_repair: 2 s}]
workloads:
  - {from: controller, arrivals: {poisson: 4/s}, task: {work: {exponential: 200 Mcycles}, service: s}}
  - {from: controller, arrivals: {poisson: 2/s}, priority: 1, task: {work: {exponential: 200 Mcycles}}}
policies: [least-loaded]
"""
    cost, energy_j = run_scenario(
        scenario.replace("PRICE", "{trace: flat.csv, repeat: true}"), "SELECT cost, total_energy_j FROM summary"
    )
    assert cost == pytest.approx(0.3 * energy_j / 3.6e6)
    assert run_scenario(scenario.replace("PRICE", "0.3")) == pytest.approx([cost])


def test_nodes_and_links_sum_to_the_summary(run_scenario):
    scenario = OFFLOAD.replace("0.01}", "0.01, energy: 3.6 uJ/bit, carbon_intensity: 0.5 kg/kWh}")
    sql = """SELECT cost, carbon_g FROM summary UNION ALL SELECT sum(cost), sum(carbon_g) FROM nodes
             UNION ALL SELECT sum(cost), sum(carbon_g) FROM links"""
    # The cloud uses 0.5 Wh, and the uplink 0.8 Wh.
    assert run_scenario(scenario, sql, "-p", "cloud") == pytest.approx([0.001, 0.8, 0, 0.4, 0.001, 0.4])


@pytest.mark.parametrize(
    ("objective", "expected"),
    [
        # The edge costs 0.01 and 0.1 g, and the cloud 0.001 and 0.4 g.
        ("cost: 0.5", [0.5, 0.95]),
        ("carbon: 0.5", [0.875, 0.5]),
        ("cost: 10, carbon: 1, normalize: false", [0.8, 0.59]),
    ],
)
def test_reward_weighs_cost_and_carbon(run_scenario, objective, expected):
    scenario = f"{OFFLOAD}objective: {{energy: 0, {objective}}}\npolicies: [edge, cloud]"
    assert run_scenario(scenario, "SELECT mean_reward FROM summary ORDER BY run_id") == pytest.approx(expected)


@pytest.mark.parametrize(("weight", "tier"), [("cost", "cloud"), ("carbon", "edge")])
def test_greedy_sends_what_the_device_cannot_finish_to_the_cheaper_tier(run_scenario, weight, tier):
    scenario = f"{OFFLOAD}objective: {{energy: 0, {weight}: 1}}\npolicies: [greedy]"
    assert run_scenario(scenario, "SELECT tier, share FROM parts ORDER BY share") == [
        tier,
        pytest.approx(0.25),
        "local",
        pytest.approx(0.75),
    ]
    reward, bound = run_scenario(scenario, "SELECT mean_reward, reward_bound FROM summary")
    assert reward == pytest.approx(bound)


@pytest.mark.parametrize(("action", "expected"), [(0, 0.75), (1, 0)])
def test_reward_of_a_dag_weighs_cost(tmp_path, action, expected):
    scenario = """\
cells: [{edge: {speed: 1 GHz, price_per_busy_core_hour: 1}}]
cloud: {speed: 1 GHz, price_per_busy_core_hour: 4}
objective: {energy: 0, cost: 1}
workloads: [{from: controller, dag: {tasks: [{name: a, work: 1 Gcycles}, {name: b, work: 2 Gcycles}]}}]
"""
    environment = package.ScheduleEnv(tmp_path / write_file(tmp_path, scenario))
    environment.reset(seed=1)
    assert sum(environment.step(action)[1] for _ in range(2)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("server", "message"),
    [
        ("pue: 1.2", "pue has no effect without `electricity_price`"),
        ("electricity_price: 0.2", "electricity_price has no effect without `idle_power`"),
        ("idle_power: 1 W, carbon_intensity: 400", "carbon_intensity needs a unit: g/kWh"),
        ("price_per_hour: -1", "write a value of at least 0"),
    ],
)
def test_invalid_price_is_reported_with_its_line(mecsim, tmp_path, server, message):
    error = mecsim("check", write_file(tmp_path, create_scenario(server)), status=2).stderr
    assert error.startswith("s.yaml:2: ") and message in error


def test_weight_that_no_placement_changes_gets_a_warning(mecsim, tmp_path):
    scenario = create_scenario("price_per_hour: 1", "objective: {cost: 1}")
    assert "no placement changes it" in mecsim("run", write_file(tmp_path, scenario)).stderr
