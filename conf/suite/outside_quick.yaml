# @package _global_
report: outside
seeds: 1
tasks: [
  breakout, asterix, deep_sea_10, catch, umbrella_length, memory_len, multi_room_n4, dynamic_obstacles,
  simple_crossing, go_to_red_ball, higher_lower, noisy_cart_pole, mine_sweeper, lunar_lander,
]
budgets:
  breakout: 30000
  asterix: 30000
  catch: 15000
  umbrella_length: 15000
  memory_len: 10000
  multi_room_n4: 40000
  dynamic_obstacles: 20000
  simple_crossing: 30000
  go_to_red_ball: 30000
  higher_lower: 20000
  noisy_cart_pole: 30000
  mine_sweeper: 20000
  lunar_lander: 30000
