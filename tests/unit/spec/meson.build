foreach name : ['digest', 'errors', 'overrides', 'problem', 'quantity', 'range', 'sections', 'yaml']
  unit_tests += {'spec_' + name: files('test_' + name + '.c', 'loading.c')}
endforeach
