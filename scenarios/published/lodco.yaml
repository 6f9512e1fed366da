# Mao, Zhang and Letaief, 2016: one energy-harvesting device, with a task in 60% of its 2 ms slots. Delays within a slot
# are the objective, so time is continuous and `slot` is not set. See docs/published-models.md.
duration: 13 s
warmup: 3 s
handover: {interval: 2 ms}
cells:
  - positions: {at: [[0 m, 0 m]]}
    radio:
      bandwidth: 1 MHz
      transmit_power: 1 W
      noise: 1e-13 W
      reference_loss: 40 dB
      path_loss_exponent: 4
      fading: rayleigh
    edge: {speed: 1000000 GHz} # the model ignores the server's time
devices:
  positions: {at: [[50 m, 0 m]]}
  speed: 1.5 GHz
  min_speed: 100 MHz
  capacitance: 1e-28
  battery: 18.048 mJ # the perturbation parameter plus one slot's largest harvest
  battery_initial: 0%
  harvest_power: {uniform: [0 mW, 24 mW]}
  harvest_interval: 2 ms
workloads:
  - arrivals: {periodic: 2 ms, phase: 0 s, probability: 0.6}
    deadline: 2 ms
    task: {size: 1000 bit, work: 737500 cycles}
policies: [local]
