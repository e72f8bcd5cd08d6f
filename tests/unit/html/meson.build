foreach name : ['importance', 'document']
  unit_tests += {'page_' + name: files('test_' + name + '.c') + store_fixture}
endforeach
