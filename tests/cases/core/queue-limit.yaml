# One task runs, one waits, and the third finds the queue full. The fourth arrives exactly when a slot becomes free.
# expect: SELECT status, delay_s FROM jobs ORDER BY job_id => done 1 done 2 dropped NULL done 2
cells:
  - edge: {speed: 1 GHz, queue_limit: 1}
workloads:
  - {name: w, from: controller, arrivals: {at: [0 s, 0 s, 0 s, 1 s]}, task: {work: 1 Gcycles}}
policies: [edge]
