# The second megabyte is rerouted through cell2, over two links.
# expect: SELECT delay_s, energy_j FROM jobs => 2.02 0.024
faults: [{link: mec0-1, at: 1 s}]
cells:
  - {count: 3, edge: {speed: 1 GHz, idle_power: 1 W}}
mec_links: {rate: 8 Mbps, latency: 10 ms, energy: 1 nJ/bit}
workloads:
  - name: w
    from: controller
    dag:
      tasks: [{name: a, work: 0 cycles, pin: edge0}, {name: b, work: 0 cycles, pin: edge1}]
      edges: [{from: a, to: b, data: 2 MB}]
policies: [edge]
