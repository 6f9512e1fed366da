# Seok et al., figures 2 and 3: three agents on 3 stations of 16 and of 32 devices, over 3 training runs.
# The paper gives no speeds, rates, sizes or energies. There is no contention, so `greedy` finds the optimum.
episodes: 200
replications: 3
cells:
  - count: 3
    devices: {count: 16, speed: 1 GHz, energy: 20 nJ/bit}
    radio: {rate: 100 Mbps, latency: 2 ms, energy: 20 nJ/bit, sharing: none}
    edge: {speed: 4 GHz, energy: 40 nJ/bit, sharing: none}
    uplink: {rate: 50 Mbps, latency: 40 ms, energy: 30 nJ/bit, sharing: none}
cloud: {speed: 20 GHz, energy: 80 nJ/bit, sharing: none}
workloads:
  - name: frame
    deadline: {uniform: [300 ms, 1.5 s]}
    task: {size: {uniform: [1 MB, 5 MB]}, work: 100 cycles/bit, result: 100 kB}
policies:
  - {name: hierarchical, as_published: true}
  - {name: static, as_published: true}
  - {name: select, as_published: true}
  - greedy
sweep:
  cells.0.devices.count: [16, 32]
