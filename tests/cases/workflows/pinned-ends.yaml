# 1 s on the device, 1 s up, 1 s on the edge, 0.5 s down and 1 s on the device. The cloud would save 0.5 s and add 3 s.
# expect: SELECT DISTINCT mean_delay_s, delay_bound_s FROM summary => 4.5 4.5
# expect: SELECT DISTINCT tier FROM parts WHERE task = 'detect' => edge
cells:
  - devices: {speed: 1 GHz}
    radio: {rate: 8 Mbps}
    edge: {speed: 10 GHz}
    uplink: {rate: 4 Mbps, latency: 0.75 s}
cloud: {speed: 20 GHz}
workloads:
  - dag:
      tasks:
        - {name: capture, work: 1 Gcycles, pin: device}
        - {name: detect, work: 10 Gcycles}
        - {name: show, work: 1 Gcycles, pin: device}
      edges: [{from: capture, to: detect, data: 1 MB}, {from: detect, to: show, data: 0.5 MB}]
policies: [heft, peft]
