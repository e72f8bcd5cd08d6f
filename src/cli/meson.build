subdir('init')

# The sanitizers' tables have so many pointers that to relocate them is a quarter of each start.
sanitized_link_args = get_option('b_sanitize') == 'none' ? [] : ['-no-pie']

ktune = executable(
  'ktune',
  'batch.c',
  'check.c',
  'compile.c',
  'console.c',
  'devices.c',
  'diff.c',
  'explain.c',
  'file_kinds.c',
  'import.c',
  'init.c',
  'inputs.c',
  'main.c',
  'merge.c',
  'options.c',
  'paths.c',
  'pick.c',
  'progress.c',
  'prune.c',
  'query.c',
  'replay.c',
  'run.c',
  'space.c',
  'tune.c',
  dependencies: init,
  link_args: sanitized_link_args,
  install: true,
)
ktune_worker = executable(
  'ktune-worker',
  worker_main,
  dependencies: device,
  link_args: sanitized_link_args,
  install: true,
  install_dir: worker_folder,
)
# A list, so that tests can depend on it whether or not it is built.
ktune_mpi = []
if mpi.found()
  ktune_mpi += executable(
    'ktune-mpi',
    relay_main,
    dependencies: [core, mpi],
    install: true,
    install_dir: worker_folder,
  )
endif
