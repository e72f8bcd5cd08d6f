store_fixture = files('fixture.c')
foreach name : ['encode', 'views', 'names', 'front', 'files', 'sharing', 'dispatch']
  unit_tests += {'store_' + name: files('test_' + name + '.c') + store_fixture}
endforeach
unit_tests += {
  'store_released': [
    files('test_released.c'),
    store_fixture,
    embed.process('version_1.sql', meson.project_source_root() / 'man/ktune-results.5.md'),
  ],
}
