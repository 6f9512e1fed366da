# factory-stream.yaml with four times the servers and jobs of 500 tasks, at 81% load. To run an agent trained there:
#   mecsim train scenarios/factory-stream.yaml -p ranker -o ranker.safetensors
#   mecsim run scenarios/large-factory.yaml -p heft -p ranker --set policies.ranker.agent=ranker.safetensors
duration: 10000 s
replications: 3
cells:
  - edge: {count: 4, speed: 2500 MIPS}
  - edge: {count: 8, speed: 5000 MIPS}
  - edge: {count: 4, speed: 7500 MIPS}
  - edge: {count: 4, speed: 10000 MIPS}
mec_links: {rate: 10 Gbps}
workloads:
  - name: job
    from: controller
    arrivals: {poisson: 0.026/s}
    dag:
      random: {tasks: 500, edge_probability: 0.01, work: {uniform: [5000 MI, 10000 MI]}}
policies: [least-loaded, greedy, heft, cpop, peft, shortest-job, ranker]
