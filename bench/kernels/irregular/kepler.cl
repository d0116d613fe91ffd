#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// Solves Kepler's equation by Newton's method, for a body's angle and its distance's logarithm.
kernel void kepler(global double2* places, global const double* mean_anomalies,
                   global const double* eccentricities, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  double mean = mean_anomalies[i], e = eccentricities[i], anomaly = mean + e * sin(mean);
  for (int turn = 0; turn < 20; turn++) {
    double change = (anomaly - e * sin(anomaly) - mean) / (1.0 - e * cos(anomaly));
    anomaly -= change;
    if (fabs(change) < 1e-9) break;
  }
  places[i] = (double2)(atan2(sqrt(1.0 - e * e) * sin(anomaly), cos(anomaly) - e),
                        log(1.0 - e * cos(anomaly)));
}
