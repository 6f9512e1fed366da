# One image fits, so each change of service downloads for 1 s again.
# expect: SELECT cold_start_s FROM parts ORDER BY job_id => 1 1 1 0
services: [{name: f, count: 2, image_size: 1 GB}]
cells: [{edge: {speed: 1 GHz, storage: 1.5 GB}, uplink: {rate: 8 Gbps}}]
cloud: {speed: 1 GHz}
workloads:
  - {from: controller, arrivals: {at: [0 s, 20 s, 30 s]}, task: {service: f0, work: 1 Gcycles}}
  - {from: controller, arrivals: {at: [10 s]}, task: {service: f1, work: 1 Gcycles}}
policies: [edge]
