# No event can occur after 1 s, so the episode ends then.
# expect: SELECT status, energy_j FROM jobs => unfinished 0.008
# expect: SELECT total_energy_j FROM summary => 2.008
faults: [{link: mec0-1, at: 1 s}]
cells:
  - {count: 2, edge: {speed: 1 GHz, idle_power: 1 W}}
mec_links: {rate: 8 Mbps, latency: 10 ms, energy: 1 nJ/bit}
workloads:
  - name: w
    from: controller
    dag:
      tasks: [{name: a, work: 0 cycles, pin: edge0}, {name: b, work: 0 cycles, pin: edge1}]
      edges: [{from: a, to: b, data: 2 MB}]
policies: [edge]
