// One radix-2 pass of Stockham's algorithm. The host swaps the buffers and doubles the span.
kernel void fft(global float2* out, global const float2* in, int span) {
  int i = get_global_id(0), k = i & (span - 1);
  float angle = -M_PI_F * k / span;
  float c = cos(angle), s = sin(angle);
  float2 a = in[i], b = in[i + get_global_size(0)];
  b = (float2)(b.x * c - b.y * s, b.x * s + b.y * c);
  int j = 2 * i - k;
  out[j] = a + b;
  out[j + span] = a - b;
}
