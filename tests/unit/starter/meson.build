unit_tests += {'starter': files('test_starter.c')}
