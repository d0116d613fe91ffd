// One work-group a row.
kernel void softmax(global float* out, global const float* in, local float* scratch, int columns) {
  int lane = get_local_id(0), size = get_local_size(0);
  in += get_group_id(0) * columns;
  out += get_group_id(0) * columns;

  float largest = -INFINITY;
  for (int i = lane; i < columns; i += size) largest = fmax(largest, in[i]);
  scratch[lane] = largest;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int step = size / 2; step > 0; step >>= 1) {
    if (lane < step) scratch[lane] = fmax(scratch[lane], scratch[lane + step]);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  largest = scratch[0];
  barrier(CLK_LOCAL_MEM_FENCE);

  float sum = 0.0f;
  for (int i = lane; i < columns; i += size) sum += out[i] = exp(in[i] - largest);
  scratch[lane] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int step = size / 2; step > 0; step >>= 1) {
    if (lane < step) scratch[lane] += scratch[lane + step];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  for (int i = lane; i < columns; i += size) out[i] /= scratch[0];
}
