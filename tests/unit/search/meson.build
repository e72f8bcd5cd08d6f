unit_tests += {'search': files('search.c') + space_fixture}
foreach name : ['command', 'model', 'walkers']
  unit_tests += {'search_' + name: files('test_' + name + '.c') + space_fixture}
endforeach
unit_tests += {'auto': files('test_auto.c') + space_fixture}
unit_tests += {'auto_process': files('test_auto_process.c')}
