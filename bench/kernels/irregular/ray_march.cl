// There is a sphere at every point with whole coordinates.
float scene(float3 p) { return length(p - rint(p)) - 0.3f; }

// Soft shadows by sphere tracing: a ray that grazes a surface takes many short steps.
kernel void ray_march(global float* light, global const float4* directions, float far, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  float3 origin = (float3)(0.5f, 0.4f, 0.3f), direction = directions[i].xyz;
  float t = 0.1f, shade = 1.0f;
  for (int turn = 0; turn < 500; turn++) {
    float gap = scene(origin + t * direction);
    shade = fmin(shade, 8.0f * (gap - 0.001f) / t);
    if (shade <= 0.0f || t >= far) break;
    t = fmin(t + gap, far);
  }
  light[i] = fmax(shade, 0.0f);
}
