# Koo and Lim, figure 3: DQN on jobs of 30, 40 and 50 tasks. The paper has no baselines; this project adds three.
episodes: 500
replications: 3
cells:
  - edge: {count: 5, speed: 5000 MIPS}
workloads:
  - name: job
    from: controller
    dag:
      random: {tasks: 30, edge_probability: 0.1, work: {uniform: [5000 MI, 10000 MI]}}
policies:
  - {name: dqn, train_episodes: 10000}
  - random
  - least-loaded
  - heft
sweep:
  workloads.job.dag.random.tasks: [30, 40, 50]
