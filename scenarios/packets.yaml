# Short enough for packet-level simulation: try `--network ns3` and `mecsim validate`.
duration: 10 s
tcp: {connections: fresh, correction: true}
cells:
  - count: 2
    devices: {count: 4, speed: 1 GHz}
    radio: {rate: 100 Mbps, latency: 2 ms}
    edge: {speed: 4 GHz, cores: 2}
    uplink: {rate: 50 Mbps, latency: 20 ms}
cloud: {speed: 20 GHz, sharing: none}
workloads:
  - name: frame
    arrivals: {poisson: 2/s}
    deadline: 200 ms
    task: {size: {uniform: [50 kB, 250 kB]}, work: 200 cycles/bit, result: 5 kB}
policies: [local, edge, cloud, greedy]
