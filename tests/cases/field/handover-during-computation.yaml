# The task runs on edge0 from 1 s to 4 s. Its result is routed to the new cell over the MEC link: 2 s plus 10 ms.
# expect: SELECT node, finish_s, download_s FROM parts => edge0 4 2.01
cells:
  - positions: {at: [[0 m, 0 m], [1 km, 0 m]]}
    radio: {rate: 8 Mbps}
    edge: {speed: 1 GHz}
mec_links: {rate: 4 Mbps, latency: 10 ms}
devices: {speed: 1 GHz, movement: {file: crossing.ns2}}
handover: {interval: 1 s, hysteresis: 3 dB, interruption: 500 ms}
workloads:
  - {name: w, task: {size: 1 MB, work: 3 Gcycles, result: 1 MB}}
policies: [edge]
