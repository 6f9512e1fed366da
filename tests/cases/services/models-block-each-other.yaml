# Both instances are warm at 1 s, and leave no room for a KV cache. The first stops the second, which starts at 2 s.
# expect: SELECT delay_s, cold_start_s FROM jobs JOIN parts USING (job_id) ORDER BY job_id => 2 1 4 3
services: [{name: chat, count: 2, memory: 4 GB, startup_time: 1 s, llm: {iteration_work: 1 Gcycles, kv_cache_per_token: 1 GB}}]
cells: [{edge: {speed: 1 GHz, memory: 8 GB}}]
workloads:
  - {from: controller, task: {service: chat0, prompt_tokens: 1, output_tokens: 1}}
  - {from: controller, task: {service: chat1, prompt_tokens: 1, output_tokens: 1}}
policies: [edge]
