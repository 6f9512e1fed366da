# A task of 1.5 s ends with its second slot.
# expect: SELECT compute_s, slowdown_s FROM parts => 2 0
slot: 1 s
cells: [{edge: {speed: 1 GHz, sharing: fair}}]
workloads: [{from: controller, task: {work: 1.5 Gcycles}}]
policies: [edge]
