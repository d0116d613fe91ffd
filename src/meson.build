source_includes = include_directories('.', '../include')

# A folder uses only those named before it.
subdir('util')
subdir('nir')
subdir('drivers/lanepipe')
subdir('gallium')
subdir('compiler')
subdir('lower')
subdir('core')
subdir('tools')
subdir('api')
