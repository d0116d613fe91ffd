float total(float8 v) {
  float4 four = v.lo + v.hi;
  float2 two = four.xy + four.zw;
  return two.x + two.y;
}

// The cosine between each document and each query.
kernel void cosine_float8(global float* scores, global const float* documents,
                          global const float* queries, int features, int n) {
  int document = get_global_id(0), query = get_global_id(1);
  if (document >= n) return;
  float8 product = 0.0f, document_square = 0.0f, query_square = 0.0f;
  for (int i = 0; i < features / 8; i++) {
    float8 d = vload8(i, documents + document * features);
    float8 q = vload8(i, queries + query * features);
    product = mad(d, q, product);
    document_square = mad(d, d, document_square);
    query_square = mad(q, q, query_square);
  }
  scores[query * n + document] =
      total(product) * rsqrt(total(document_square) * total(query_square));
}
