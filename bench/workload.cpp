#include "workload.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <sstream>

namespace trefoil::bench {

void Workload::launch(Range size, const Range& local, std::vector<Argument> arguments) {
  for (size_t i = 0; i < local.size(); i++) {
    size[i] = (size[i] + local[i] - 1) / local[i] * local[i];
  }
  launches.push_back({std::move(size), local, std::move(arguments)});
}

template <typename T>
std::optional<std::string> Workload::compare(const std::vector<T>& expected, const Bytes& got,
                                             double tolerance) {
  for (size_t i = 0; i < expected.size(); i++) {
    T value;
    std::memcpy(&value, &got[i * sizeof(T)], sizeof(T));
    const T wanted = expected[i];
    if constexpr (std::is_integral_v<T>) {
      // Subtracted as integers, since a double cannot hold 64 bits.
      if (cl_ulong(std::max(value, wanted)) - std::min(value, wanted) <= tolerance) continue;
    } else {
      if (std::abs(value - double{wanted}) <= tolerance * std::max<T>(1, std::abs(wanted)))
        continue;
    }
    std::ostringstream fault;
    fault.precision(12);
    fault << "element " << i << " is " << +value << ", not " << +wanted;
    return fault.str();
  }
  return std::nullopt;
}

using Fault = std::optional<std::string>;
template Fault Workload::compare(const std::vector<cl_uchar>&, const Bytes&, double);
template Fault Workload::compare(const std::vector<cl_int>&, const Bytes&, double);
template Fault Workload::compare(const std::vector<cl_uint>&, const Bytes&, double);
template Fault Workload::compare(const std::vector<cl_ulong>&, const Bytes&, double);
template Fault Workload::compare(const std::vector<cl_float>&, const Bytes&, double);
template Fault Workload::compare(const std::vector<cl_double>&, const Bytes&, double);

int Scale::scaled(int usual, int dimensions) const {
  return std::max(4, static_cast<int>(std::lround(usual * std::pow(factor_, 1.0 / dimensions))));
}

const std::string& kernel_source(const std::string& name) {
  static const std::map<std::string, std::string> sources = {
#include "kernel_sources.inc"
  };
  return sources.at(name);
}

}  // namespace trefoil::bench
