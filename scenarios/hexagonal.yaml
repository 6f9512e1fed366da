# Nineteen cells on a hexagonal grid. With one channel every cell interferes with its neighbours. With three or seven,
# the SINR is higher, at the cost of three or seven times the spectrum.
# With one channel, offloading every task can overload a cell.
duration: 60 s
warmup: 2 s
replications: 3
cells:
  - count: 19
    positions: {hexagonal: 300 m}
    radio:
      bandwidth: 20 MHz
      latency: 1 ms
      shadowing: 4 dB
      fading: {rician: 6}
      frequency_reuse: 1
      transmit_queue: fifo
    edge: {speed: 8 GHz, cores: 8, energy: 1 nJ/cycle}
mec_links: {rate: 1 Gbps, latency: 1 ms}
devices:
  count: 380
  speed: 1 GHz
  capacitance: 1e-27
  positions: {random: [1.2 km, 1.1 km], origin: [-600 m, -550 m]}
  movement: {random_waypoint: {speed: 5 km/h}}
workloads:
  - name: frame
    arrivals: {poisson: 1/s}
    deadline: 250 ms
    task: {size: {uniform: [40 kB, 120 kB]}, work: {uniform: [100 Mcycles, 400 Mcycles]}, result: 40 kB}
sweep:
  cells.0.radio.frequency_reuse: [1, 3, 7]
policies: [local, edge, greedy]
