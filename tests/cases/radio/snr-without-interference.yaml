# At 100 m the radio's 1 W gives an SNR of 1,000, and a group's own 0.1 W gives 100. A local part has no SINR.
# expect: SELECT upload_sinr_db FROM parts ORDER BY job_id => 30 20 NULL
cells:
  - positions: {at: [[0 m, 0 m]]}
    radio: {bandwidth: 1 MHz, transmit_power: 1 W, reference_loss: 40 dB, noise: 1e-13 W}
    edge: {speed: 1 GHz}
devices:
  - {speed: 1 GHz, positions: {at: [[100 m, 0 m]]}}
  - {speed: 1 GHz, positions: {at: [[100 m, 0 m]]}, transmit_power: 0.1 W}
workloads:
  - {task: {size: 1 Mbit, work: 1 Mcycles}}
  - {from: device0, task: {size: 1 Mbit, work: 1 Mcycles, pin: device}}
policies: [edge]
