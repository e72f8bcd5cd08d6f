# Black-box tests of the program. Each file is a test of its own, so that they run side by side.
cli_tests = run_command(
  python,
  '-c', 'import pathlib, sys; print(*(p.stem for p in pathlib.Path(sys.argv[1]).glob("test_*.py")))',
  meson.current_source_dir(),
  check: true,
).stdout().split()

foreach module : cli_tests
  test(
    module,
    python,
    args: ['-B', files('run_module.py'), module],
    workdir: meson.current_source_dir(),
    env: {'KTUNE': ktune.full_path()},
    depends: [ktune, ktune_worker, ktune_mpi, libktune],
    suite: 'cli',
    priority: 1,
    timeout: 600,
  )
endforeach
