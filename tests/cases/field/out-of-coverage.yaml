# Out of range from 1 s to 2 s, and connected again at 2.5 s with 1 MB left.
# expect: SELECT delay_s FROM jobs => 4.51
# expect: SELECT time_s, from_cell, to_cell FROM incidents ORDER BY time_s => 1 0 NULL 2 NULL 1
cells:
  - positions: {at: [[0 m, 0 m], [1 km, 0 m]]}
    radio: {rate: 8 Mbps, range: 450 m}
    edge: {speed: 1 GHz}
mec_links: {rate: 4 Mbps, latency: 10 ms}
devices: {speed: 1 GHz, movement: {file: crossing.ns2}}
handover: {interval: 1 s, hysteresis: 3 dB, interruption: 500 ms}
workloads:
  - {name: w, task: {size: 2 MB, work: 0 cycles}}
policies: [edge]
