unit_tests += {
  'fit_estimate': files('test_estimate.c'),
  'fit_least_squares': files('test_least_squares.c'),
}
foreach name : ['rules', 'variants']
  unit_tests += {'fit_' + name: files('test_' + name + '.c', 'made_up.c', '../spec/loading.c')}
endforeach
