steps: 12000
seed: 0
out: cart_pole
resume: false
init: null
log_every: 200
checkpoint_every: 50000
snapshot_every: null
progress: false
threads: 1
env:
  id: CartPole-v1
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
      cumulant: obs[2]
      discount: 0.8
      stop: ''
      action: -1
      response: -1
      threshold: 0.5
