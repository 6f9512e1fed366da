# The upload needs 1 / log2(1001) s of its 1 s slot, and draws 1 W for that time only.
# expect: SELECT upload_s, transfer_energy_j FROM parts => 1 0.1003288
slot: 1 s
cells:
  - positions: {at: [[0 m, 0 m]]}
    radio: {bandwidth: 1 MHz, access: ofdma, transmit_power: 1 W, reference_loss: 40 dB, noise: 1e-13 W}
    edge: {speed: 1 GHz}
devices: {speed: 1 GHz, positions: {at: [[100 m, 0 m]]}}
workloads: [{task: {size: 1 Mbit, work: 1 Mcycles}}]
policies: [edge]
