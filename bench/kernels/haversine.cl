#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void haversine(global double* distances, global const double* latitudes,
                      global const double* longitudes, double latitude, double longitude, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  double a = sin(0.5 * (latitudes[i] - latitude)), b = sin(0.5 * (longitudes[i] - longitude));
  distances[i] = 2.0 * 6371.0 * asin(sqrt(a * a + cos(latitude) * cos(latitudes[i]) * b * b));
}
