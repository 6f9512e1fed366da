duration: 60 s
warmup: 1 s
definitions: {server: &server {speed: 4 GHz, cores: 2, sharing: edf, queue_limit: 9}}
cells:
  - count: 3
    devices: {name: phones, count: 2, speed: 1 GHz, battery: 10 Wh, energy: 1 nJ/cycle}
    radio: {rate: 100 Mbps, down_rate: unlimited, latency: 2 ms}
    edge: [{<<: *server, name: gpu, speed_levels: [1 GHz, 4 GHz]}]
    uplink: {rate: 50 Mbps, sharing: none}
mec_links: {rate: 1 Gbps, layout: [[cell0, cell1]]}
cloud: {speed: 20 GHz, idle_power: 1 W}
workloads:
  - name: frame
    from: [phones]
    arrivals: {poisson: 0.1/s}
    deadline: {lognormal: {mean: 200 ms, deviation: 50 ms}}
    task: {size: {uniform: [1 MB, 5 MB]}, work: 100 cycles/bit, result: {choice: [1 kB, 2 kB]}}
faults: [{node: edge0, at: 1 s, for: 2 s}, {link: radio0, mean_time_to_failure: 1 h}]
policies: [edge, {name: split, label: half, local: 0.5, edge: 0.5}]
sweep: {cells.0.count: [2, 3], workloads.frame.arrivals: [{periodic: 1 s, jitter: 1 ms}]}
