ktune = executable('ktune', 'best.c', 'check.c', 'console.c', 'devices.c', 'export.c', 'help.c',
                   'import.c', 'init.c', 'main.c', 'options.c', 'progress.c', 'replay.c',
                   'report.c', 'run.c', 'space.c', 'tune.c', dependencies
                   : core, install
                   : true, ) ktune_worker = executable('ktune-worker', worker_main, dependencies
                                                       : device, install
                                                       : true, install_dir
                                                       : worker_folder, )
