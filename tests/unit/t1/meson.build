unit_tests += {'t1': files('test_t1.c', '../spec/loading.c')}
