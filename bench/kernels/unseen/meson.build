# Listed apart, so that work on the other rows does not show these.
bench_kernels += files(
  'biquad_float8.cl',
  'born_forces.cl',
  'calculator.cl',
  'chacha_uint16.cl',
  'covariance.cl',
  'crc32.cl',
  'field_hash.cl',
  'gamma_series.cl',
  'hash_chain.cl',
  'pathfinder.cl',
  'radix_four.cl',
  'tree_walk.cl',
)
