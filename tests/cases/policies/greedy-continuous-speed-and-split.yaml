# A local share s that ends at the deadline takes s^3 J, and the rest 1 - s J. The minimum is 0.6151 J, at s = 3^-0.5.
# expect: SELECT round(energy_j, 4), status FROM jobs => 0.6151 done
cells:
  - devices: {speed: 2 GHz, min_speed: 100 MHz, capacitance: 1e-27}
    radio: {rate: 100 Mbps}
    edge: {speed: 10 GHz, energy: 1 nJ/cycle}
workloads: [{deadline: 1 s, task: {work: 1 Gcycles}}]
policies: [greedy]
