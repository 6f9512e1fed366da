# refuse: min_count count
cells:
  - edge: {count: 2, speed: 1 GHz, autoscaling: {min_count: 3}} # here
workloads: [{from: controller, task: {work: 1 Gcycles}}]
policies: [edge]
