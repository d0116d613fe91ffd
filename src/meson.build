source_includes = include_directories('.', '../include')

# A folder uses only those named before it.
subdir('util')
subdir('drivers/lanepipe')
subdir('gallium')
subdir('compiler')
subdir('tools')
subdir('lower')
subdir('core')
subdir('api')
