# The first upload is dropped after 0.5 s, and the second then takes its own second.
# expect: SELECT status, end_s FROM jobs ORDER BY job_id => dropped 0.5 done 1.501
cells:
  - devices: {speed: 1 GHz}
    radio: {rate: 8 Mbps, transmit_queue: fifo}
    edge: {speed: 1 GHz}
workloads:
  - {deadline: 0.5 s, on_deadline: drop, task: {size: 1 MB, work: 1 Mcycles}}
  - {task: {size: 1 MB, work: 1 Mcycles}}
policies: [edge]
