#define TILE 32

typedef struct {
  float x, y, z, charge;
  float radius, depth;
  float padding;  // An odd size spreads a GPU's reads over the banks.
} Atom;

// Screened Coulomb and Lennard-Jones forces within a cutoff. Each work-item starts at another atom
// of its tile, as molecular dynamics codes do.
kernel void screened_pairs(global float4* restrict forces, global const Atom* restrict atoms,
                           float kappa, float cutoff2, int n) {
  local Atom tiles[64];
  int id = get_global_id(0), item = get_local_id(0);
  int lane = item & (TILE - 1), base = item - lane;
  Atom self = atoms[id];
  float3 force = 0.0f;
  float energy = 0.0f;
  for (int start = 0; start < n; start += TILE) {
    tiles[item] = atoms[start + lane];
    barrier(CLK_LOCAL_MEM_FENCE);
    int j = lane;
    for (int turn = 0; turn < TILE; turn++) {
      local const Atom* other = &tiles[base + j];
      float3 d = (float3)(self.x - other->x, self.y - other->y, self.z - other->z);
      float r2 = d.x * d.x + d.y * d.y + d.z * d.z;
      if (r2 < cutoff2 && start + j != id) {
        float inverse = rsqrt(r2), r = r2 * inverse;
        float coulomb = self.charge * other->charge * inverse * exp(-kappa * r);
        float s = (self.radius + other->radius) * inverse, s6 = s * s * s * s * s * s;
        float depth = self.depth * other->depth;
        energy += coulomb + depth * s6 * (s6 - 1.0f);
        force += d * ((coulomb * (1.0f + kappa * r) + depth * s6 * (12.0f * s6 - 6.0f)) *
                      inverse * inverse);
      }
      j = (j + 1) & (TILE - 1);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  forces[id] = (float4)(force, energy);
}
