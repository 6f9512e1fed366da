# An operator's metro network: 12 access cells behind a ring of three aggregation switches, two metro data centres, and
# two cloud regions behind the core. The first data centre is cut off for a minute, and later the ring is cut.
duration: 5 min
warmup: 10 s
replications: 3
cells:
  - name: access
    count: 12
    devices: {count: 20, speed: 1 GHz}
    radio: {rate: 500 Mbps, latency: 2 ms}
  - {name: metro, count: 2, edge: {speed: 3 GHz, cores: 32}}
switches: [{name: agg, count: 3}, {name: core}, {name: west}, {name: east}]
links:
  - {between: [access, agg], rate: 1 Gbps, latency: 0.2 ms}
  - {among: agg, layout: ring, rate: 1 Gbps, latency: 0.5 ms, name: ring}
  - {between: [[agg0, agg2], metro], rate: 10 Gbps, latency: 0.1 ms, name: trunk}
  - {between: [[agg1, agg2], core], rate: 10 Gbps, latency: 1 ms}
  - {between: [core, west], rate: 2 Gbps, latency: 8 ms}
  - {between: [core, east], rate: 2 Gbps, latency: 20 ms}
cloud: {site: [west, east], speed: 4 GHz, cores: 256}
faults:
  - {link: trunk0, at: 1 min, for: 1 min}
  - {link: ring1, at: 3 min, for: 1 min}
workloads:
  - name: frames
    arrivals: {poisson: 1/s}
    deadline: 150 ms
    task: {size: 250 kB, work: {exponential: 150 Mcycles}, result: 5 kB}
policies: [edge, cloud, least-loaded, greedy]
