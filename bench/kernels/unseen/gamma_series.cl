#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// The logarithm of the lower incomplete gamma function. The series is longer for a larger x.
kernel void gamma_series(global double* out, global const double* shapes, global const double* xs,
                         int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  double a = shapes[i], x = xs[i], term = 1.0 / a, sum = term, next = a;
  do {
    next += 1.0;
    term *= x / next;
    sum += term;
  } while (term > sum * 1e-15);
  out[i] = log(sum) + a * log(x) - x;
}
