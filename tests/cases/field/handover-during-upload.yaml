# At 2 s the device is at 600 m, where the second station is 30 log10(600/400) = 5.3 dB stronger. Half of the upload
# remains, and from 2.5 s it uses the MEC link: 4 s, 10 ms of latency, and 1 s of computation.
# expect: SELECT node, upload_s, finish_s FROM parts => edge0 6.51 7.51
# expect: SELECT time_s, from_cell, to_cell, x_m FROM incidents => 2 0 1 600
cells:
  - positions: {at: [[0 m, 0 m], [1 km, 0 m]]}
    radio: {rate: 8 Mbps}
    edge: {speed: 1 GHz}
mec_links: {rate: 4 Mbps, latency: 10 ms}
devices: {speed: 1 GHz, movement: {file: crossing.ns2}}
handover: {interval: 1 s, hysteresis: 3 dB, interruption: 500 ms}
workloads:
  - {name: w, task: {size: 4 MB, work: 1 Gcycles}}
policies: [edge]
