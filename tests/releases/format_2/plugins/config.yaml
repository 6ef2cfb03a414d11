steps: 4000
seed: 0
out: plugins
resume: false
init: null
log_every: 200
checkpoint_every: 50000
snapshot_every: null
progress: false
threads: 1
masks: true
transfer:
  features: keep
  options: keep
  models: keep
  values: keep
env:
  id: MovingGoal-v0
  kwargs:
    layout:
    - '...#...'
    - '.......'
    - '...#...'
    - '#.###.#'
    - '.......'
    period: 100000
agent:
  objective: average
  discount: 0.97
  as_printed: false
  backend: numba
  device: cpu
  state:
    generate: true
    replace: true
    capacity: 48
    places: 48
    relations: 64
    filters: 8
    generation_rate: 0.08
    maturity: 1000
    gradient:
      units: 0
      rule: gradient
    generator:
      rule: ''
      arguments: {}
    utility:
      rule: ''
      arguments: {}
    features:
      rule: saved_parts.FarHalf
      arguments: {}
  learning:
    value_step: 0.3
    policy_step: 3.0
    model_step: 0.2
    option_step: 0.1
    trace_decay: 0.8
  planning:
    backups: 4
    models: linear
    replays: 8
    foresight: 3.0
    history: 512
    optimism: 0.005
    search_control:
      rule: saved_parts.Surprising
      arguments: {}
    backup:
      rule: saved_parts.Mixed
      arguments: {}
  options:
    count: 3
    goals: []
    bonus: 2.0
    back_up: true
    follow: false
    plan: true
    curate: true
    off_policy: tree_backup
    subproblem: reach
    stopping: value
  predictions: {}
