# @package _global_
tasks: [t_maze_10]
settings:
  - gradient agent.state.generate=false
  - gradient agent.state.generate=false agent.state.gradient.rule=crossprop
  - gradient agent.state.generate=false agent.state.gradient.rule=frozen
