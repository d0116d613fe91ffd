kernel void kmeans(global int* nearest, global const float* points, global const float* centres,
                   int n, int clusters, int features) {
  int i = get_global_id(0);
  if (i >= n) return;
  float best = FLT_MAX;
  int best_cluster = 0;
  for (int c = 0; c < clusters; c++) {
    float distance = 0.0f;
    for (int f = 0; f < features; f++) {
      float d = points[f * n + i] - centres[c * features + f];
      distance += d * d;
    }
    if (distance < best) {
      best = distance;
      best_cluster = c;
    }
  }
  nearest[i] = best_cluster;
}
