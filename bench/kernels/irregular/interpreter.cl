enum { LOAD, ADD, SUBTRACT, MULTIPLY, XOR, ROTATE, MINIMUM, SKIP_IF_ODD };

// Each work-item runs its own program on eight registers, as in genetic programming.
kernel void interpreter(global uint* results, global const uchar4* programs, int size, int n) {
  int id = get_global_id(0);
  if (id >= n) return;
  uint r[8];
  for (int i = 0; i < 8; i++) r[i] = id + i;
  for (int counter = 0; counter < size; counter++) {
    uchar4 instruction = programs[id * size + counter];
    uint a = r[instruction.z], b = r[instruction.w];
    switch (instruction.x) {
      case LOAD: r[instruction.y] = counter * 2654435761u; break;
      case ADD: r[instruction.y] = a + b; break;
      case SUBTRACT: r[instruction.y] = a - b; break;
      case MULTIPLY: r[instruction.y] = a * (b | 1); break;
      case XOR: r[instruction.y] ^= a; break;
      case ROTATE: r[instruction.y] = rotate(a, b); break;
      case MINIMUM: r[instruction.y] = min(a, b); break;
      case SKIP_IF_ODD: counter += a & 1; break;
    }
  }
  uint sum = 0;
  for (int i = 0; i < 8; i++) sum += r[i];
  results[id] = sum;
}
