# The uplink limits the 8 Mbps device to 2 Mbps, a quarter of the airtime. The 4 Mbps device gets the remainder: 3 Mbps.
# expect: SELECT workload, delay_s FROM jobs ORDER BY job_id => near 4 far 2
cells:
  - positions: {at: [[0 m, 0 m]]}
    radio: {bandwidth: 2 MHz, transmit_power: 150 mW, noise: -70 dBm, reference_loss: 40 dB, path_loss_exponent: 2}
    edge: {speed: 1 GHz}
    uplink: {rate: 2 Mbps}
cloud: {speed: 1 GHz}
devices: {speed: 1 GHz, positions: {at: [[100 m, 0 m], [200 m, 100 m]]}}
workloads:
  - {name: near, from: [device0], task: {size: 1 MB, work: 0 cycles, pin: cloud}}
  - {name: far, from: [device1], task: {size: 750 kB, work: 0 cycles}}
policies: [edge]
