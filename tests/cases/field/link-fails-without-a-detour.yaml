# There is no alternative route, so the second megabyte waits two hours for the repair.
# expect: SELECT delay_s, energy_j FROM jobs => 7202.01 0.016
# expect: SELECT kind, time_s FROM incidents ORDER BY time_s => link_down 1 link_up 7201
faults: [{link: mec0-1, at: 1 s, for: 2 h}]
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
