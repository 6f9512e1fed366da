# One core is busy throughout, so a target of 50% switches a second server on at 10 s: (100 + 90) s / 100 s.
# expect: SELECT mean_servers_on FROM summary => 1.9
duration: 100 s
cells: [{edge: {speed: 1 GHz, count: 4, autoscaling: {min_count: 1, interval: 10 s, target_utilization: 50%}}}]
workloads: [{from: controller, task: {work: 100 Gcycles}}]
policies: [edge]
