#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "util/digest.h"

struct disk_cache;

namespace trefoil {

// The bounded cache on disk that all processes share. Thread-safe. Entries are checksummed, and
// those of another build of the driver are never found, so a key need not cover the build. When
// the cache is off, damaged or unwritable, get() finds nothing.
class Cache {
 public:
  static Cache& instance();

  std::optional<std::string> get(const Digest& key) const;
  void put(const Digest& key, std::string_view value) const;

 private:
  Cache();

  disk_cache* cache_ = nullptr;
};

}  // namespace trefoil
