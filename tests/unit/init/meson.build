unit_tests += {'init': files('test_init.c')}
