typedef struct {
  float4 position;
  float charge, radius;
} Site;

// The generalised Born model of a solvent.
kernel void born_forces(global float4* forces, global const float4* positions,
                        global const float2* properties, local Site* tile, int n) {
  int id = get_global_id(0), item = get_local_id(0), size = get_local_size(0);
  Site self = {positions[id], properties[id].x, properties[id].y};
  float4 force = 0.0f;
  for (int first = 0; first < n; first += size) {
    barrier(CLK_LOCAL_MEM_FENCE);
    tile[item].position = positions[first + item];
    tile[item].charge = properties[first + item].x;
    tile[item].radius = properties[first + item].y;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < size; j++) {
      Site other = tile[j];
      float3 d = other.position.xyz - self.position.xyz;
      float r2 = dot(d, d), radii = self.radius * other.radius;
      float damping = exp(-r2 / (4.0f * radii)), square = r2 + radii * damping;
      float energy = self.charge * other.charge / sqrt(square);
      force.xyz += d * (energy * (1.0f - 0.25f * damping) / square);
      force.w += energy;
    }
  }
  forces[id] = force;
}
