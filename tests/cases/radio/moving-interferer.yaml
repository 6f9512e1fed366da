# device0 has an SINR of 1000 / (1 + 15.625) for 1 s. The other device is then 200 m from its station, which leaves
# 1000 / (1 + 125): 5.93429 Mbit in the first second, and the rest at 3.15971 Mbps.
# expect: SELECT upload_s, upload_sinr_db FROM parts WHERE job_id = 0 => 2.286736 14.88069 within 0.01%
cells:
  - count: 2
    positions: {at: [[0 m, 0 m], [300 m, 0 m]]}
    radio: {bandwidth: 1 MHz, transmit_power: 1 W, station_power: 1 W, reference_loss: 40 dB, noise: 1e-13 W, channel: 1}
    edge: {speed: 1 GHz}
devices:
  - {speed: 1 GHz, positions: {at: [[100 m, 0 m]]}}
  - {speed: 1 GHz, movement: {file: interferer.ns2}}
workloads:
  - {from: device0, task: {work: 1 Mcycles, size: 10 Mbit}}
  - {from: device1, task: {work: 1 Mcycles, size: 100 Mbit}}
policies: [edge]
