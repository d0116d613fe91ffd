#define ATOMS 100  // In each box; a group has more work-items than that.

typedef struct {
  float x, y, z, charge;
} Atom;

typedef struct {
  float x, y, z, energy;
} Force;

// Gaussian forces on the atoms of a box from those of its neighbours.
kernel void box_forces(global Force* forces, global const Atom* atoms, global const int* neighbours,
                       int neighbour_count, float alpha) {
  local Atom home[ATOMS], other[ATOMS];
  int box = get_group_id(0), item = get_local_id(0), items = get_local_size(0);
  global Force* own = forces + box * ATOMS;
  for (int i = item; i < ATOMS; i += items) {
    home[i] = atoms[box * ATOMS + i];
    own[i] = (Force){0.0f, 0.0f, 0.0f, 0.0f};
  }
  for (int k = 0; k < neighbour_count; k++) {
    int first = neighbours[box * neighbour_count + k] * ATOMS;
    for (int i = item; i < ATOMS; i += items) other[i] = atoms[first + i];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = item; i < ATOMS; i += items) {
      for (int j = 0; j < ATOMS; j++) {
        float dx = home[i].x - other[j].x, dy = home[i].y - other[j].y, dz = home[i].z - other[j].z;
        float energy = other[j].charge * exp(-alpha * (dx * dx + dy * dy + dz * dz));
        float strength = 2.0f * alpha * energy;
        own[i].x += strength * dx;
        own[i].y += strength * dy;
        own[i].z += strength * dz;
        own[i].energy += energy;
      }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}
