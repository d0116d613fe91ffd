uint next_random(ulong* state) {
  *state = *state * 6364136223846793005UL + 1442695040888963407UL;
  return *state >> 49;
}

// Counts the random points that fall in a quarter circle.
kernel void monte_carlo(global int* hits, int samples, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  ulong state = i;
  int inside = 0;
  for (int s = 0; s < samples; s++) {
    uint x = next_random(&state);
    uint y = next_random(&state);
    if (x * x + y * y < 1u << 30) inside++;
  }
  hits[i] = inside;
}
