steps: 4000
seed: 0
out: door_key
resume: false
init: null
log_every: 200
checkpoint_every: 50000
snapshot_every: null
progress: false
threads: 1
env:
  id: MiniGrid-DoorKey-5x5-v0
  kwargs: {}
agent:
  objective: episodic
  discount: 0.97
  as_printed: false
  backend: numba
  device: cpu
  state:
    generate: true
    replace: true
    capacity: 64
    places: 80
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
  predictions: {}
