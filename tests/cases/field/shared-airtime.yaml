# Uncontended rates are 8 and 4 Mbps. With half the airtime each, the near device finishes at 2 s, when the far one has
# 4 Mbit remaining.
# expect: SELECT source, delay_s, energy_j FROM jobs ORDER BY job_id => device0 2 0.15 device1 3 0.3
# expect: SELECT max(utilization) FROM links => 1
cells:
  - positions: {at: [[0 m, 0 m]]}
    radio: {bandwidth: 2 MHz, transmit_power: 150 mW, noise: -70 dBm, reference_loss: 40 dB, path_loss_exponent: 2}
    edge: {speed: 1 GHz}
devices: {speed: 1 GHz, positions: {at: [[100 m, 0 m], [200 m, 100 m]]}}
workloads:
  - {name: w, task: {size: 1 MB, work: 0 cycles}}
policies: [edge]
