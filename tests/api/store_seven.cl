kernel void k(global int* out) { *out = 7; }
