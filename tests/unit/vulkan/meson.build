foreach name : ['compile', 'arguments', 'images', 'variants', 'commands']
  device_tests += {'vulkan_' + name: files('test_' + name + '.c', 'fixture.c')}
endforeach
