# The batch of partial-offloading.yaml, with contention for radios, servers and uplinks. All 16 tasks of a station
# arrive simultaneously and the radio cannot upload them all in time, so the upload order affects the reward.
# For 32 devices: --set cells.0.devices.count=32
episodes: 200
replications: 3
cells:
  - count: 3
    devices: {count: 16, speed: 1 GHz, energy: 20 nJ/bit}
    radio: {rate: 100 Mbps, latency: 2 ms, energy: 20 nJ/bit}
    edge: {speed: 4 GHz, cores: 2, energy: 40 nJ/bit}
    uplink: {rate: 50 Mbps, latency: 40 ms, energy: 30 nJ/bit}
cloud: {speed: 20 GHz, energy: 80 nJ/bit, sharing: none}
workloads:
  - name: frame
    deadline: {uniform: [500 ms, 3 s]}
    task: {size: {uniform: [1 MB, 5 MB]}, work: 100 cycles/bit, result: 100 kB}
policies:
  - greedy
  - marginal-cost
  - {name: hierarchical, label: at-once}
  - {name: hierarchical, label: fifo, order: fifo}
  - {name: hierarchical, label: deadline, order: deadline}
  - {name: hierarchical, label: learned, order: learned}
