// Evaluates each line of text, such as "12+7*3-5;", up to its end mark.
kernel void calculator(global uint* values, global const char* text, global const int* starts,
                       int n) {
  int line = get_global_id(0);
  if (line >= n) return;
  uint total = 0, product = 1, number = 0;
  for (global const char* next = text + starts[line];; next++) {
    switch (*next) {
      case ' ': break;
      case '*':
        product *= number;
        number = 0;
        break;
      case '+':
      case '-':
        total += product * number;
        product = *next == '+' ? 1 : -1;
        number = 0;
        break;
      case ';': values[line] = total + product * number; return;
      default: number = 10 * number + (*next - '0');
    }
  }
}
