# A job of 1 s arrives every 0.5 s, so jobs end at 1, 2, 3, ... s. Ten end between 10.5 s and 20.5 s, all of them from
# the warm-up, and those that end later do not count. One of the three edge cores is always busy.
# expect: SELECT throughput_per_s, 3 * edge_utilization, cloud_utilization FROM summary => 1 1 0
# expect: SELECT count(coalesce(mean_servers_on, mean_batch_size, mean_upload_sinr_db)) FROM summary => 0
# expect: SELECT deadline_s FROM workload_deadlines => 3
duration: 20.5 s
warmup: 10.5 s
cells: [{edge: [{name: small, speed: 1 GHz}, {speed: 1 GHz, cores: 2}], uplink: {rate: 1 Gbps}}]
cloud: {speed: 1 GHz}
workloads:
  - {from: controller, arrivals: {periodic: 500 ms, phase: 0 s}, deadline: 3 s, task: {work: 1 Gcycles, pin: small}}
policies: [least-loaded]
