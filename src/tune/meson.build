core_sources += files(
  'budget.c',
  'campaign.c',
  'compile_pool.c',
  'devices.c',
  'finals.c',
  'gate.c',
  'health.c',
  'job.c',
  'pipeline.c',
  'revision.c',
  'station.c',
  'task.c',
  'tuning.c',
)
core_sources += files('replay.c')
core_sources += files('advice.c')
core_sources += files('crew.c', 'fleet.c')
