# Koo and Lim, figure 2: DQN at three learning rates, on jobs of 30 tasks and 5 servers.
# Their finish time has no wait for a busy server, which is `sharing: none`. With `fifo`, tasks queue.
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
sweep:
  cells.0.edge.sharing: [fifo, none]
  policies.dqn.learning_rate: [0.005, 0.0005, 0.00005]
