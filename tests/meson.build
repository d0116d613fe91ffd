test_options = unity + {'optimization': '0'}

subdir('support')
subdir('api')
subdir('memory')
subdir('kernels')
subdir('math')
subdir('compiler')
subdir('fuzz')
subdir('lower')
subdir('algebra')
subdir('device')
subdir('lanepipe')
subdir('random')
subdir('debugging')
subdir('checking')
subdir('replay')
subdir('pipes')
if drivers.contains('zink')
  subdir('vulkan')
endif
if get_option('shims')
  subdir('simulator')
endif
