# A path loss of 80 dB at 100 m gives 1.5 nW of signal and 0.1 nW of noise: 2 MHz x log2(16) = 8 Mbps, and 1 s of
# airtime at 150 mW.
# expect: SELECT delay_s, energy_j FROM jobs => 1 0.15
# expect: SELECT total_energy_j FROM summary => 0.15
cells:
  - positions: {at: [[0 m, 0 m]]}
    radio: {bandwidth: 2 MHz, transmit_power: 150 mW, noise: -70 dBm, reference_loss: 40 dB, path_loss_exponent: 2}
    edge: {speed: 1 GHz}
devices: {speed: 1 GHz, positions: {at: [[60 m, 80 m]]}}
workloads:
  - {name: w, task: {size: 1 MB, work: 0 cycles}}
policies: [edge]
