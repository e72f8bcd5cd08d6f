unit_tests += {'source': files('test_source.c')}
