typedef struct {
  int first_edge, edge_count;
} Node;

// One level of a breadth-first search. Work-items that reach the same node write the same value.
kernel void breadth_first(global uchar* reached, global const Node* nodes, global const int* edges,
                          global const int* levels, int level, int n) {
  int i = get_global_id(0);
  if (i < n && levels[i] == level) {
    for (int e = nodes[i].first_edge; e < nodes[i].first_edge + nodes[i].edge_count; e++) {
      int neighbour = edges[e];
      if (levels[neighbour] < 0) reached[neighbour] = 1;
    }
  }
}
