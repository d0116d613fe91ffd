check_sources = files(
  'checked_launch.cpp',
  'extents.cpp',
  'races.cpp',
  'reports.cpp',
  'work_items.cpp',
)
