# 201 MB never fit in 150 MB. The request behind that one takes an iteration of 10 ms.
# expect: SELECT status, loss_reason, delay_s FROM jobs ORDER BY job_id => dropped kv_cache NULL done NULL 0.01
services: [{name: chat, llm: {iteration_work: 10 Mcycles, kv_cache_per_token: 1 MB}}]
cells: [{edge: {speed: 1 GHz, memory: 150 MB}}]
workloads:
  - {from: controller, task: {service: chat, prompt_tokens: 200, output_tokens: 1}}
  - {from: controller, task: {service: chat, prompt_tokens: 100, output_tokens: 1}}
policies: [edge]
