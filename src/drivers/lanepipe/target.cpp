#include "drivers/lanepipe/target.h"

#include <sys/auxv.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <set>

#include "drivers/lanepipe/llvm_version.h"
#include "llvm/ADT/StringExtras.h"
#include "util/made_once.h"
#include "util/settings.h"

namespace trefoil::lanepipe {
namespace {

struct Level {
  const char* name;
  const char* processor;
  const char* feature;  // A processor that has this one has all that the level needs.
  unsigned vector_bits;
};

constexpr std::array x86_levels{
    Level{"avx512", "x86-64-v4", "avx512vl", 512}, Level{"avx2", "x86-64-v3", "avx2", 256},
    Level{"sse4", "x86-64-v2", "sse4.2", 128}, Level{"sse2", "x86-64", "sse2", 128}};

HostProcessor describe_x86(HostProcessor target, const llvm::StringMap<bool>& features) {
  const auto* best =
      std::ranges::find_if(x86_levels.begin(), x86_levels.end() - 1,
                           [&](auto& level) { return features.lookup(level.feature); });
  const auto* level = best;
  if (const auto& wanted = settings().cpu_target; !wanted.empty()) {
    const auto* named = std::ranges::find(x86_levels, wanted, &Level::name);
    if (named == x86_levels.end()) {
      std::fprintf(stderr, "trefoil: TREFOIL_CPU=%s is none of avx512, avx2, sse4 and sse2\n",
                   wanted.c_str());
    } else {
      level = std::max(best, named);
    }
  }
  target.x86 = true;
  target.name = level->name;
  target.vector_bits = level->vector_bits;
  target.mask_registers = level->vector_bits == 512;
  target.vector_registers = target.mask_registers ? 32 : 16;
  target.masked_access = level->vector_bits >= 256;
  target.fused_multiply_add = target.masked_access && features.lookup("fma");
  target.quick_gather =
      target.masked_access && !target.processor.starts_with("znver") && !features.lookup("sse4a");
  // LLVM takes a processor that is newer than itself for a generic one with few good habits.
  if (level != best || target.processor == "generic") target.processor = level->processor;
  if (level != best) target.features.clear();
  // Without these LLVM splits masked gathers into branches, and 512-bit vectors into halves.
  if (target.masked_access) target.features += ",+fast-gather,-prefer-256-bit";
  // With this LLVM 15 finds no instruction for some shuffles of 16-bit values, and fails the build.
  if (target.mask_registers) target.features += ",-avx512fp16";
  // Since Alder Lake and Sapphire Rapids these wait for the register that they overwrite. LLVM
  // knows that only of the models that are older than itself.
  if (features.lookup("serialize")) target.features += ",+false-deps-mullq,+false-deps-perm";
  return target;
}

// The model is left out of the code's making. With it LLVM would assume SVE and other options that
// the maker or Linux may have turned off, and the cores of one machine need not be of one model.
HostProcessor describe_arm(const std::string& model) {
  if (const auto& wanted = settings().cpu_target; !wanted.empty() && wanted != "neon") {
    std::fprintf(stderr, "trefoil: TREFOIL_CPU=%s is not neon, the only level of Arm\n",
                 wanted.c_str());
  }
  constexpr unsigned long atomic_instructions = 1 << 8;  // HWCAP_ATOMICS, which x86 does not name.
  return {.processor = "generic",
          .features = (getauxval(AT_HWCAP) & atomic_instructions) != 0
                          ? "+neon,+lse"
                          : "+neon,+fix-cortex-a53-835769",
          .name = "neon",
          .model = model == "generic" ? "" : model,
          .arm = true,
          .vector_registers = 32,
          .fused_multiply_add = true};
}

HostProcessor describe_host() {
  const llvm::Triple triple(llvm::sys::getProcessTriple());
  const std::string model = llvm::sys::getHostCPUName().str();
  if (triple.isAArch64()) return describe_arm(model);
  const llvm::StringMap<bool> features = host_features();
  std::set<std::string> sorted;
  for (const auto& feature : features) {
    sorted.insert((llvm::Twine(feature.getValue() ? '+' : '-') + feature.getKey()).str());
  }
  HostProcessor target{.processor = model, .features = llvm::join(sorted, ",")};
  if (triple.isX86()) return describe_x86(target, features);
  target.name = triple.getArchName().str();
  target.vector_registers = 32;
  target.fused_multiply_add = true;
  return target;
}

}  // namespace

const HostProcessor& host_target() {
  return made_once([] { return describe_host(); });
}

}  // namespace trefoil::lanepipe
