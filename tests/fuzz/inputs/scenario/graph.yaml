cells:
  - {name: access, count: 4, devices: {speed: 1 GHz}, radio: {rate: 1 Gbps}}
  - {name: metro, site: agg1, edge: {speed: 1 GHz}, uplink: {rate: 1 Gbps}}
switches: [{name: agg, count: 3}, core]
links:
  - {between: [access, agg], rate: 1 Gbps, latency: 1 ms}
  - {among: [agg, core], layout: ring, rate: 2 Gbps, name: ring}
  - {between: [agg0, agg1], rate: 1 Gbps}
cloud: [{site: [core, access0], speed: 1 GHz}, {speed: 2 GHz}]
faults: [{link: [ring1, agg1-agg0, uplink, core], at: 1 s}, {node: [metro, agg], at: 2 s}]
workloads: [{from: [access1, cell2], task: {size: 1 MB, work: 1 Mcycles}}]
policies: [edge]
