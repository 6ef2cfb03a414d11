# @package _global_
tasks: [trace_conditioning]
steps: 60000
settings:
  - agent.state.capacity=48
  - agent.state.capacity=48 agent.state.replace=false
  - agent.state.capacity=48 agent.state.replace=false agent.state.generator.rule=tenure.agent.baselines.RandomUnits
