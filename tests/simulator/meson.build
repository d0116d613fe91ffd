if drivers.contains('radeonsi')
  subdir('amd')
endif
