# cell0 uses cell1's uplink, and cell2 has no MEC link: 1 s at 8 Mbps, and 1 + 5 + 20 + 30 ms of latency.
# expect: SELECT delay_s FROM jobs => 1.056
cells:
  - {devices: {speed: 1 GHz}, radio: {rate: 80 Mbps, latency: 1 ms}}
  - {uplink: {rate: 80 Mbps, latency: 20 ms}}
  - {edge: {speed: 1 GHz}, uplink: {rate: 80 Mbps, down_rate: 8 Mbps, latency: 30 ms}}
mec_links: {layout: [[cell0, cell1]], rate: 80 Mbps, latency: 5 ms}
cloud: {speed: 1 GHz}
workloads:
  - {name: w, task: {size: 1 MB, work: 0 cycles}}
policies: [edge]
