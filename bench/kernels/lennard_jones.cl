#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void lennard_jones(global double4* forces, global const double4* atoms,
                          global const int* neighbours, int neighbour_count, double cutoff2, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  double4 self = atoms[i], force = 0.0;
  for (int j = 0; j < neighbour_count; j++) {
    double4 d = self - atoms[neighbours[j * n + i]];
    double r2 = d.x * d.x + d.y * d.y + d.z * d.z;
    if (r2 < cutoff2) {
      double inverse2 = 1.0 / r2, inverse6 = inverse2 * inverse2 * inverse2;
      force += d * (inverse2 * inverse6 * (48.0 * inverse6 - 24.0));
    }
  }
  forces[i] = force;
}
