# expect: SELECT service, delay_s FROM tasks ORDER BY job_id => f0 3 f1 3 f0 1
services: [{name: f, count: 2, startup_time: 2 s}]
cells: [{edge: {speed: 1 GHz}}]
workloads: [{from: controller, arrivals: {trace: functions.csv, service_column: function}, task: {service: f, work: 1 Gcycles}}]
policies: [edge]
