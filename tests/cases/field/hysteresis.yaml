# 5.3 dB at 2 s is below the hysteresis, so the handover occurs at 3 s, with 1 MB remaining: 3.5 + 2 + 0.01 + 1.
# expect: SELECT delay_s FROM jobs => 6.51
# expect: SELECT time_s FROM incidents => 3
cells:
  - positions: {at: [[0 m, 0 m], [1 km, 0 m]]}
    radio: {rate: 8 Mbps}
    edge: {speed: 1 GHz}
mec_links: {rate: 4 Mbps, latency: 10 ms}
devices: {speed: 1 GHz, movement: {file: crossing.ns2}}
handover: {interval: 1 s, hysteresis: 6 dB, interruption: 500 ms}
workloads:
  - {name: w, task: {size: 4 MB, work: 1 Gcycles}}
policies: [edge]
