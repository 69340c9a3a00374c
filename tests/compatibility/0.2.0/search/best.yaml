- name: best
  game: kuhn
  agent: cfr
  games: 8
  train.tables: 8
  train.evaluations: 1
  train.evaluation_games: 8
  train.snapshots: 0
  train.threads: 1
  seeds:
  - 1
