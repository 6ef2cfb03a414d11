# @package _global_
tasks: [door_key]
seeds: 30
settings: [agent.state.places=64, random_utility agent.state.places=64]
