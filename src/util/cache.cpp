#include "util/cache.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <memory>

#include "util/build_identity.h"
#include "util/disk_cache.h"
#include "util/disk_cache_os.h"
#include "util/made_once.h"
#include "util/ralloc.h"
#include "util/settings.h"

extern "C" {
#include "util/rand_xor.h"
}

namespace trefoil {
namespace {

constexpr uint64_t largest_cache = uint64_t{1} << 30;
// Mesa's own bound on the evictions that one new entry may cause.
constexpr int evictions_per_entry = 8;

using CString = std::unique_ptr<char, decltype(&std::free)>;

std::array<uint8_t, CACHE_KEY_SIZE> entry_key(disk_cache* cache, const Digest& key) {
  std::array<uint8_t, CACHE_KEY_SIZE> result{};
  disk_cache_compute_key(cache, key.data(), key.size(), result.data());
  return result;
}

}  // namespace

Cache& Cache::instance() {
  return made_once([] { return Cache(); });
}

// disk_cache_create() takes its folder only from the environment, prints when that is unwritable,
// and starts threads that neither survive a fork nor finish their writes at exit. So this sets up
// Mesa's one-file-an-entry store directly, and put() writes on the calling thread.
Cache::Cache() {
  const auto& directory = settings().cache_directory;
  if (!directory) return;
  std::error_code error;
  const auto path = std::filesystem::absolute(*directory, error) / "programs";
  if (!error) std::filesystem::create_directories(path, error);
  if (error || access(path.c_str(), W_OK) != 0) return;

  // Mesa would fall back on the file's date, which two releases can share.
  const std::string build = own_build_id();
  if (build.empty()) return;

  auto* cache = rzalloc(nullptr, disk_cache);
  if (!cache) return;
  cache->type = DISK_CACHE_MULTI_FILE;
  cache->max_size = largest_cache;
  cache->path = ralloc_strdup(cache, path.c_str());
  cache->driver_keys_blob_size = build.size();
  cache->driver_keys_blob = static_cast<uint8_t*>(ralloc_memdup(cache, build.data(), build.size()));
  if (!cache->path || !cache->driver_keys_blob ||
      !disk_cache_mmap_cache_index(cache, cache, cache->path)) {
    ralloc_free(cache);
    return;
  }
  s_rand_xorshift128plus(cache->seed_xorshift128plus, true);
  cache_ = cache;
}

std::optional<std::string> Cache::get(const Digest& key) const {
  if (!cache_) return std::nullopt;
  size_t size = 0;
  const CString data(
      static_cast<char*>(disk_cache_get(cache_, entry_key(cache_, key).data(), &size)), &std::free);
  if (!data) return std::nullopt;
  // Mesa's checksum leaves out the stored size, so an entry ends in a digest of its own.
  const std::string_view entry(data.get(), size);
  if (size < sizeof(Digest)) return std::nullopt;
  const std::string_view value = entry.substr(0, size - sizeof(Digest));
  if (!entry.ends_with(bytes_of(digest_of({value})))) return std::nullopt;
  return std::string(value);
}

void Cache::put(const Digest& key, std::string_view value) const {
  if (!cache_) return;
  std::string entry(value);
  entry += bytes_of(digest_of({value}));
  disk_cache_put_job job{.cache = cache_, .data = entry.data(), .size = entry.size()};
  std::ranges::copy(entry_key(cache_, key), job.key);
  const CString file(disk_cache_get_cache_filename(cache_, job.key), &std::free);
  if (!file) return;

  // Mesa never replaces an entry, and this one may be stale or damaged.
  disk_cache_remove(cache_, job.key);
  for (int count = 0; count < evictions_per_entry; ++count) {
    if (p_atomic_read_relaxed(&cache_->size->value) + entry.size() <= cache_->max_size) break;
    disk_cache_evict_lru_item(cache_);
  }
  disk_cache_write_item_to_disk(&job, file.get());
}

}  // namespace trefoil
