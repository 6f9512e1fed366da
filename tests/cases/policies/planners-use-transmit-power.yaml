# At 1 W the SNR is 1000, and the upload takes 0.5 s. At the task's 1 mW it is 1, and 10 Mbit take 5 s. The device takes 2 s.
# expect: SELECT mean_delay_s FROM summary => 2 2
cells:
  - positions: {at: [[0 m, 0 m]]}
    radio: {bandwidth: 2 MHz, transmit_power: 1 W, reference_loss: 40 dB, noise: 1e-13 W}
    edge: {speed: 100 GHz}
devices: {speed: 1 GHz, positions: {at: [[100 m, 0 m]]}}
workloads: [{task: {size: 10 Mbit, work: 2 Gcycles, transmit_power: 1 mW}}]
policies: [heft, peft]
