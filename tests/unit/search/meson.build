unit_tests += {'search': files('search.c') + space_fixture}
