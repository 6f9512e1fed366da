# For `mecsim validate`: an access, aggregation and core network whose trunks are about 60% busy.
duration: 10 s
cells:
  - {name: access, count: 6, devices: {count: 4, speed: 1 GHz}, radio: {rate: 50 Mbps, latency: 2 ms}}
  - {name: metro, site: core, edge: {speed: 4 GHz, cores: 8}}
switches: [{name: agg, count: 2}, {name: core}, {name: backbone}]
links:
  - {between: [access, agg], rate: 100 Mbps, latency: 0.2 ms}
  - {between: [agg, core], rate: 40 Mbps, latency: 1 ms}
  - {between: [core, backbone], rate: 100 Mbps, latency: 10 ms}
cloud: {site: backbone, speed: 10 GHz, cores: 8}
workloads:
  - name: request
    arrivals: {poisson: 0.8/s}
    deadline: 0.5 s
    task: {size: {uniform: [100 kB, 500 kB]}, work: {uniform: [100 Mcycles, 500 Mcycles]}, result: 20 kB}
policies: [edge, cloud, greedy]
