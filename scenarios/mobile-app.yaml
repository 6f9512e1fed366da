# A sign-translation app. Capture and rendering are pinned to the phone; other tasks may run on the edge or the cloud.
duration: 300 s
replications: 3
cells:
  - count: 2
    devices: {count: 8, speed: 1.5 GHz, cores: 2, energy: 0.8 nJ/cycle}
    radio: {rate: 80 Mbps, down_rate: 200 Mbps, latency: 4 ms, energy: 30 nJ/bit}
    edge: {speed: 6 GHz, cores: 2}
    uplink: {rate: 200 Mbps, latency: 35 ms}
mec_links: {rate: 1 Gbps, latency: 2 ms}
cloud: {speed: 12 GHz, sharing: none}
workloads:
  - name: translate
    arrivals: {poisson: 0.5/s}
    deadline: 500 ms
    dag:
      tasks:
        - {name: capture, work: 30 Mcycles, pin: device}
        - {name: track, work: 120 Mcycles}
        - {name: find-text, work: {uniform: [300 Mcycles, 600 Mcycles]}}
        - {name: read, work: {uniform: [200 Mcycles, 700 Mcycles]}}
        - {name: erase, work: 350 Mcycles}
        - {name: translate, work: {uniform: [300 Mcycles, 900 Mcycles]}}
        - {name: draw, work: 45 Mcycles, pin: device}
      edges:
        - {from: capture, to: track, data: 300 kB}
        - {from: capture, to: find-text, data: 300 kB}
        - {from: find-text, to: read, data: 60 kB}
        - {from: find-text, to: erase, data: 120 kB}
        - {from: read, to: translate, data: 1 kB}
        - {from: track, to: draw, data: 1 kB}
        - {from: erase, to: draw, data: 120 kB}
        - {from: translate, to: draw, data: 1 kB}
policies: [local, edge, greedy, shortest-job, heft, cpop, peft]
