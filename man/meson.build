lowdown = find_program('lowdown', required: get_option('man'))
if not lowdown.found()
  subdir_done()
endif

pages = run_command(
  python,
  '-c', 'import pathlib, sys; print(*(p.stem for p in pathlib.Path(sys.argv[1]).glob("*.md")))',
  meson.current_source_dir(),
  check: true,
).stdout().split()

foreach page : pages
  custom_target(
    page,
    input: page + '.md',
    output: page,
    command: [lowdown, '-s', '-Tman', '--out-no-smarty', '-M', 'source=ktune ' + meson.project_version(), '@INPUT@'],
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man' + page.split('.')[-1],
  )
endforeach
