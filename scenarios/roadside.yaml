# How many cores do the servers along a road need? See docs/size-roadside-servers.md. The tracks are synthetic, and the
# figures are illustrative.
duration: 2 min
replications: 5
cells:
  - count: 6
    positions: {grid: 500 m, columns: 6, origin: [250 m, 20 m]}
    radio: {bandwidth: 20 MHz, latency: 2 ms}
    edge: {speed: 3 GHz, cores: 2, price_per_core_hour: 0.05}
mec_links: {layout: line, rate: 1 Gbps, latency: 0.5 ms}
devices: {speed: 500 MHz, movement: {file: ../data/samples/vehicles.csv}}
workloads:
  - name: perception
    arrivals: {periodic: 500 ms}
    deadline: 150 ms
    task: {size: 20 kB, work: {uniform: [60 Mcycles, 180 Mcycles]}, result: 1 kB}
    slo: {met_fraction: 99%}
policies:
  - {name: edge, label: own-server}
  - {name: edge, label: any-server, edge_scope: reachable}
