# 0.1 s at 3.15971 Mbps. The other station then fails, and the remaining 684,029 bits get 9.96723 Mbps.
# expect: SELECT download_s FROM parts => 0.1686278
cells:
  - count: 2
    positions: {at: [[0 m, 0 m], [300 m, 0 m]]}
    radio: {bandwidth: 1 MHz, transmit_power: 1 W, station_power: 1 W, reference_loss: 40 dB, noise: 1e-13 W, channel: 1, interference: full_buffer}
    edge: {speed: 1 GHz}
devices: {speed: 1 GHz, positions: {at: [[100 m, 0 m]]}}
faults: [{link: radio1, at: 101 ms}]
workloads: [{task: {work: 1 Mcycles, result: 1 Mbit}}]
policies: [edge]
