# @package _global_
report: outside
seeds: 3
tasks: [
  breakout, asterix, freeway, seaquest, space_invaders,
  deep_sea_10, deep_sea_20, catch, catch_noise, umbrella_length, umbrella_distract, discounting_chain,
  bandit, memory_len, memory_size,
  multi_room_n4, unlock_pickup, dynamic_obstacles, red_blue_doors, simple_crossing, lava_crossing, four_rooms,
  go_to_obj, go_to_red_ball, go_to_local, pickup_loc,
  higher_lower, multiarmed_bandit, position_only_pendulum, noisy_cart_pole, mine_sweeper, count_recall, autoencode,
  battleship, concentration, repeat_previous_medium,
  lunar_lander,
]
