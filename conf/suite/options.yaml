# @package _global_
report: options
tasks: [moving_goal, empty, door_key]
steps: 15000
seeds: 5
