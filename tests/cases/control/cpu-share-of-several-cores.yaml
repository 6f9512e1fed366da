# Two cores of 1 GHz. A share of 0.9 gets one core, 0.1 gets 0.2 of one, and the third task the other 0.8.
# expect: SELECT delay_s FROM jobs ORDER BY job_id => 4 5 2.5
cells: [{edge: {speed: 1 GHz, cores: 2, sharing: fair}}]
workloads:
  - {from: controller, task: {work: 4 Gcycles, cpu_share: 0.9}}
  - {from: controller, task: {work: 1 Gcycles, cpu_share: 0.1}}
  - {from: controller, task: {work: 2 Gcycles}}
policies: [edge]
