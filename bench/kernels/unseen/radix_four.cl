float2 turned(float2 v, float angle) {
  float c, s = sincos(angle, &c);
  return (float2)(v.x * c - v.y * s, v.x * s + v.y * c);
}

// The power spectrum of 256 real samples for each group, in digit-reversed order.
kernel void radix_four(global float* power, global const float* samples, local float2* data) {
  int item = get_local_id(0), start = get_group_id(0) * 256;
  for (int i = item; i < 256; i += 64) data[i] = (float2)(samples[start + i], 0.0f);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int quarter = 64; quarter > 0; quarter >>= 2) {
    int k = item % quarter;
    local float2* p = data + 4 * (item - k) + k;
    float2 even = p[0] + p[2 * quarter], even_difference = p[0] - p[2 * quarter];
    float2 odd = p[quarter] + p[3 * quarter], difference = p[quarter] - p[3 * quarter];
    float2 odd_difference = (float2)(difference.y, -difference.x);
    float angle = -M_PI_2_F * k / quarter;
    p[0] = even + odd;
    p[quarter] = turned(even_difference + odd_difference, angle);
    p[2 * quarter] = turned(even - odd, 2.0f * angle);
    p[3 * quarter] = turned(even_difference - odd_difference, 3.0f * angle);
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  for (int i = item; i < 256; i += 64) power[start + i] = dot(data[i], data[i]) / 256.0f;
}
