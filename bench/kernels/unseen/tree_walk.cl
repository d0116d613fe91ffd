// Counts the points within a query's radius. Node i of the k-d tree has the children 2i and 2i + 1.
kernel void tree_walk(global int* counts, global const int2* tree, global const int4* queries,
                      int nodes, int n) {
  int id = get_global_id(0);
  if (id >= n) return;
  int4 query = queries[id];
  int stack[24], depth = 0, count = 0;
  stack[depth++] = 1;
  while (depth > 0) {
    int node = stack[--depth];
    int2 d = query.xy - tree[node];
    if (d.x * d.x + d.y * d.y <= query.z * query.z) count++;
    if (2 * node >= nodes) continue;
    int gap = clz(node) & 1 ? d.x : d.y;
    if (gap <= query.z) stack[depth++] = 2 * node;
    if (gap >= -query.z) stack[depth++] = 2 * node + 1;
  }
  counts[id] = count;
}
