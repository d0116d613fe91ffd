#define POINTS 512

// A whole transform for each group, in local memory, with a butterfly for each work-item.
kernel void fft_local(global float2* out, global const float2* in) {
  local float2 data[2][POINTS];
  int item = get_local_id(0), start = get_group_id(0) * POINTS, from = 0;
  data[0][item] = in[start + item];
  data[0][item + POINTS / 2] = in[start + item + POINTS / 2];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int span = 1; span < POINTS; span *= 2) {
    int k = item & (span - 1);
    float cosine, sine = sincos(-M_PI_F * k / span, &cosine);
    float2 a = data[from][item], b = data[from][item + POINTS / 2];
    b = (float2)(b.x * cosine - b.y * sine, b.x * sine + b.y * cosine);
    from = 1 - from;
    data[from][2 * item - k] = a + b;
    data[from][2 * item - k + span] = a - b;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[start + item] = data[from][item];
  out[start + item + POINTS / 2] = data[from][item + POINTS / 2];
}
