# Each folder is one target: fuzz.c and its seeds/. With -Dfuzz=true a target links to libFuzzer.
# Otherwise it is a test that runs the seeds, among them every input that once found a fault.
fs = import('fs')
foreach name : ['expr', 'spec', 'npy', 'includes', 'init', 'recording', 't1']
  if not fs.is_dir(name)
    continue
  endif
  program = executable(
    'fuzz_' + name,
    [name / 'fuzz.c', get_option('fuzz') ? [] : 'run_seeds.c'],
    link_args: get_option('fuzz') ? '-fsanitize=fuzzer' : [],
    dependencies: init,
  )
  if not get_option('fuzz')
    test('seeds_' + name, program, args: meson.current_source_dir() / name / 'seeds', suite: 'unit')
  endif
endforeach
