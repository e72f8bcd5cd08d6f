ktune = executable(
  'ktune',
  'best.c',
  'console.c',
  'devices.c',
  'help.c',
  'main.c',
  'options.c',
  'progress.c',
  'run.c',
  'space.c',
  'tune.c',
  dependencies: core,
  install: true,
)
ktune_worker = executable(
  'ktune-worker',
  worker_main,
  dependencies: device,
  install: true,
  install_dir: worker_folder,
)
