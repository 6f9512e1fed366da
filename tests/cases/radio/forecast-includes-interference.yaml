# With interference the whole task takes 0.3164846 s + 1 ms on the edge, and 0.2 s on the device. Both parts end
# together at an edge share of 0.2 / 0.5174846.
# expect: SELECT edge_share FROM tasks WHERE job_id = 1 => 0.386485 within 0.1%
cells:
  - count: 2
    positions: {at: [[0 m, 0 m], [300 m, 0 m]]}
    radio: {bandwidth: 1 MHz, transmit_power: 1 W, station_power: 1 W, reference_loss: 40 dB, noise: 1e-13 W, channel: 1}
    edge: {speed: 1 GHz}
devices: {speed: 5 MHz, positions: {at: [[100 m, 0 m], [200 m, 0 m]]}}
workloads:
  - {from: device1, task: {work: 1 Mcycles, size: 100 Mbit, pin: edge}}
  - {from: device0, arrivals: {at: [1 s]}, task: {work: 1 Mcycles, size: 1 Mbit}}
policies: [greedy]
