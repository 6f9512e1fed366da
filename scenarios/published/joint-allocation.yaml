# Ten devices offload one task each at time 0, over one radio to one server. See docs/published-models.md.
cells:
  - devices: {count: 10, speed: 1 GHz}
    radio: {rate: 20 Mbps}
    edge: {speed: 10 GHz, sharing: fair}
workloads:
  - task: {size: {uniform: [1 Mbit, 10 Mbit]}, work: {uniform: [0.2 Gcycles, 4 Gcycles]}}
policies: [edge]
