// A body's w is its mass.
kernel void nbody(global float4* accelerations, global const float4* bodies, local float4* tile,
                  float softening, int n) {
  int lane = get_local_id(0), size = get_local_size(0);
  float4 self = bodies[get_global_id(0)];
  float3 sum = 0.0f;
  for (int start = 0; start < n; start += size) {
    tile[lane] = bodies[start + lane];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < size; j++) {
      float3 d = tile[j].xyz - self.xyz;
      float inverse = rsqrt(dot(d, d) + softening);
      sum += d * (tile[j].w * inverse * inverse * inverse);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  accelerations[get_global_id(0)] = (float4)(sum, 0.0f);
}
