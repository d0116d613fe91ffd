typedef struct {
  float x, y, z;
  float vx, vy, vz;
} Particle;

kernel void particles(global Particle* all, float dt, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  Particle p = all[i];
  if (p.y < 0.0f) p.vy = fabs(p.vy) * 0.5f;
  p.vy -= 9.81f * dt;
  p.x += p.vx * dt;
  p.y += p.vy * dt;
  p.z += p.vz * dt;
  all[i] = p;
}
