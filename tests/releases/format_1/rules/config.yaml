steps: 6000
seed: 0
out: rules
resume: false
init: null
log_every: 200
checkpoint_every: 50000
snapshot_every: null
progress: false
threads: 1
env:
  id: TMaze-v0
  kwargs:
    length: 3
    noise: 2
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
      rule: own_rules.RareLatches
      arguments: {}
    utility:
      rule: own_rules.SlowWeight
      arguments:
        rate: 0.05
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
