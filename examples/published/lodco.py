"""Compares Lyapunov control (LODCO) with three greedy policies on a harvesting device: python lodco.py [SECONDS]"""

import sqlite3
import sys
from math import log2
from pathlib import Path

import mecsim

SCENARIO = Path(__file__).parents[2] / "scenarios" / "published" / "lodco.yaml"
DEADLINE_S = DROP_COST_S = 2e-3
MIN_ENERGY_J, MAX_ENERGY_J, DELAY_WEIGHT = 2e-5, 2e-3, 1.6e-4
TARGET_CHARGE_J = MAX_ENERGY_J + DELAY_WEIGHT * DROP_COST_S / MIN_ENERGY_J
charges_j = []


def list_options(decision, tiers):
    """Returns (delay, energy, answer) for the speeds and powers of a grid that meet the deadline."""
    task, device, server, options = decision.task, decision.nodes[0], decision.nodes[-1], []
    for step in range(100):
        speed_hz, power_w = device.speed_hz * 0.985**step, 0.93**step
        if "local" in tiers:
            energy_j = 1e-28 * task.work_cycles * speed_hz**2
            options.append((task.work_cycles / speed_hz, energy_j, mecsim.Part(device, speed_hz=speed_hz)))
        if "edge" in tiers and server is not device:
            snr_per_watt = 2 ** (server.up_rate_bps / 1e6) - 1
            delay_s = task.size_bits / (1e6 * log2(1 + snr_per_watt * power_w))
            options.append((delay_s, power_w * delay_s, mecsim.Part(server, transmit_power_w=power_w)))
    return [option for option in options if option[0] < DEADLINE_S and option[1] <= MAX_ENERGY_J]


def decide_lodco(decision):
    """Minimizes the drift plus penalty. Energy has a price that grows with the battery's deficit."""
    charges_j.append(decision.nodes[0].battery * decision.nodes[0].battery_j)
    options = [option for option in list_options(decision, ("local", "edge")) if option[1] >= MIN_ENERGY_J]
    options.append((DROP_COST_S, 0, mecsim.REJECT))
    return min(options, key=lambda option: DELAY_WEIGHT * option[0] + (TARGET_CHARGE_J - charges_j[-1]) * option[1])[2]


def create_greedy_policy(*tiers):
    def decide_fastest_affordable(decision):
        charge_j = decision.nodes[0].battery * decision.nodes[0].battery_j
        options = [option for option in list_options(decision, tiers) if option[1] < charge_j]
        return min(options, key=lambda option: option[0])[2] if options else mecsim.REJECT

    return "greedy-" + "-".join(tiers), decide_fastest_affordable


policies = [("lodco", decide_lodco), *(create_greedy_policy(*t) for t in (["local"], ["edge"], ["local", "edge"]))]
overrides = {"duration": f"{sys.argv[1]} s"} if len(sys.argv) > 1 else {}
results = mecsim.run(SCENARIO, policies, "lodco.db", overrides=overrides, log="summary")
sql = "SELECT policy, jobs, lost, mean_delay_s FROM summary WHERE study_id = ?"
for policy, jobs, lost, delay_s in sqlite3.connect(results.database).execute(sql, [results.study_id]):
    print(f"{policy:18} {1e3 * (delay_s * (jobs - lost) + DROP_COST_S * lost) / jobs:.3f} ms, {lost / jobs:.3f} lost")
settled_j = charges_j[len(charges_j) // 2 :]
print(f"charge {1e3 * min(settled_j):.3f} to {1e3 * max(settled_j):.3f} mJ")
