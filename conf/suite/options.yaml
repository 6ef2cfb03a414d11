# @package _global_
report: options
tasks: [moving_goal, door_key_6x6]
steps: 15000
seeds: 5
