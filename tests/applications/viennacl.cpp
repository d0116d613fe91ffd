// Checks ViennaCL's dense product and its sparse solver against the host's arithmetic.

#define CL_TARGET_OPENCL_VERSION 120
#define VIENNACL_WITH_OPENCL

#include <cmath>
#include <cstdio>
#include <map>
#include <vector>
#include <viennacl/compressed_matrix.hpp>
#include <viennacl/linalg/cg.hpp>
#include <viennacl/linalg/prod.hpp>
#include <viennacl/matrix.hpp>
#include <viennacl/vector.hpp>

namespace {

bool product_is_right() {
  constexpr size_t side = 130;
  std::vector values(side, std::vector<float>(side));
  for (size_t i = 0; i < side * side; ++i) values[i / side][i % side] = i % 11;
  viennacl::matrix<float> matrix(side, side);
  viennacl::copy(values, matrix);
  const viennacl::matrix<float> product = viennacl::linalg::prod(matrix, trans(matrix));
  auto result = values;
  viennacl::copy(product, result);
  for (size_t i = 0; i < side * side; ++i) {
    float sum = 0;
    for (size_t k = 0; k < side; ++k) sum += values[i / side][k] * values[i % side][k];
    if (result[i / side][i % side] != sum) return false;
  }
  return true;
}

bool solution_is_right() {
  constexpr unsigned size = 5000;
  std::vector<std::map<unsigned, double>> rows(size);
  std::vector<double> right_side(size);
  for (unsigned row = 0; row < size; ++row) {
    rows[row] = {{row, 4.5},
                 {(row + 1) % size, -1},
                 {(row + size - 1) % size, -1},
                 {(row + 70) % size, -1},
                 {(row + size - 70) % size, -1}};
    for (const auto& [column, value] : rows[row]) right_side[row] += value * std::sin(column);
  }
  viennacl::compressed_matrix<double> matrix(size, size);
  viennacl::vector<double> vector(size);
  viennacl::copy(rows, matrix);
  viennacl::copy(right_side, vector);
  std::vector<double> solution(size);
  viennacl::copy(viennacl::linalg::solve(matrix, vector, viennacl::linalg::cg_tag(1e-12)),
                 solution);
  for (unsigned row = 0; row < size; ++row) {
    if (!(std::abs(solution[row] - std::sin(row)) < 1e-8)) return false;
  }
  return true;
}

}  // namespace

int main() {
  const bool product = product_is_right();
  const bool solution = solution_is_right();
  std::printf("product %s, solution %s\n", product ? "right" : "wrong",
              solution ? "right" : "wrong");
  return product && solution ? 0 : 1;
}
