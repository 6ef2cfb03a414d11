csv: stream.csv
action: press
reward: pay
episode: day
terminated: false
ignore:
- time
separator: comma
decimal: point
encoding: utf-8
header_row: 1
seed: 0
out: watch
init: null
log_every: 200
progress: false
agent:
  objective: episodic
  discount: 0.97
  as_printed: false
  backend: numba
  device: cpu
  state:
    generate: true
    replace: true
    capacity: 48
    places: 48
    gradient:
      units: 0
      rule: gradient
    generator:
      rule: ''
      arguments: {}
    utility:
      rule: ''
      arguments: {}
  planning:
    backups: 4
    models: linear
  options:
    count: 3
    back_up: true
    follow: true
    plan: true
    curate: true
    off_policy: tree_backup
    stopping: value
  predictions:
    soon:
      cumulant: food
      discount: 0.8
      stop: ''
      action: -1
      response: -1
      threshold: 0.5
steps: 3998
