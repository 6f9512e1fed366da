# The five servers of smart-factory.yaml, with a stream of short urgent jobs and long routine jobs.
duration: 3000 s
replications: 3
cells:
  - edge: {count: 5, speed: 5000 MIPS}
workloads:
  - name: routine
    from: controller
    arrivals: {poisson: 0.06/s}
    deadline: 45 s
    dag:
      random: {tasks: 30, edge_probability: 0.1, work: {uniform: [5000 MI, 10000 MI]}}
  - name: urgent
    from: controller
    arrivals: {poisson: 0.15/s}
    deadline: 10 s
    dag:
      random: {tasks: 6, edge_probability: 0.1, work: {uniform: [5000 MI, 10000 MI]}}
policies: [least-loaded, greedy, heft, cpop, peft, shortest-job]
