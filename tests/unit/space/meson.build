space_fixture = files('fixture.c')
unit_tests += {
  'space': files('space.c') + space_fixture,
  'space_properties': files('properties.c') + space_fixture,
}
