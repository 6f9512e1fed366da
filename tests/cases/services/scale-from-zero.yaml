# The first task starts a server, and the second waits for the same one.
# expect: SELECT node, finish_s FROM parts ORDER BY job_id => edge0 7 edge0 8
cells: [{edge: {count: 3, speed: 1 GHz, autoscaling: {min_count: 0, boot_time: 5 s}}}]
workloads: [{from: controller, arrivals: {at: [1 s, 2 s]}, task: {work: 1 Gcycles}}]
policies: [round-robin]
