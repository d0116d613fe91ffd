#include "drivers/lanepipe/debug/profiler.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <fstream>

#include "drivers/lanepipe/llvm_guard.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Object/SymbolSize.h"
#include "llvm/Support/FileSystem.h"
#include "util/concat.h"

namespace trefoil::lanepipe {
namespace {

using ElfFile = llvm::object::ELF64LEObjectFile;

// Profilers look in this file for the names of code that has no file of its own.
void add_to_map(const ElfFile& file, const char* code, std::string_view name) {
  std::ofstream map(concat("/tmp/perf-", getpid(), ".map"), std::ios::app);
  map.imbue(std::locale::classic());
  for (const auto& [symbol, size] : llvm::object::computeSymbolSizes(file)) {
    if (take(symbol.getType()) != llvm::object::SymbolRef::ST_Function) continue;
    map << std::hex << reinterpret_cast<uintptr_t>(code) + take(symbol.getAddress()) << ' ' << size
        << ' ' << name << '\n';
  }
}

// Writes the object with its linked code in whole pages at the end, and runs the code from there.
// perf then treats it as any library, with no step between recording and reporting.
void map_from_file(const ElfFile& file, char* code) {
  const auto text = llvm::find_if(file.sections(), [](auto section) { return section.isText(); });
  const uint64_t page = sysconf(_SC_PAGESIZE);
  const uint64_t start = llvm::alignTo(file.getData().size(), page);
  const uint64_t size = llvm::alignTo(text->getSize(), page);
  std::string image(file.getData());
  image.resize(start);
  image.append(code, size);
  for (const llvm::object::SectionRef& section : file.sections()) {
    const auto* original = file.getSection(section.getRawDataRefImpl());
    auto header = *original;
    if (section == *text) {
      header.sh_offset = start;
    } else {
      header.sh_flags &= ~uint64_t{llvm::ELF::SHF_ALLOC};  // See keep_code_off_zero().
    }
    std::memcpy(&image[reinterpret_cast<const char*>(original) - file.getData().data()], &header,
                sizeof header);
  }

  int descriptor = -1;
  llvm::SmallString<64> path;
  if (llvm::sys::fs::createTemporaryFile(concat("trefoil-", getpid()), "o", descriptor, path))
    return;
  // A file system that forbids running code refuses before the old pages are gone.
  if (write(descriptor, image.data(), image.size()) != std::ssize(image) ||
      mmap(code, size, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, descriptor, off_t(start)) ==
          MAP_FAILED) {
    unlink(path.c_str());
  }
  close(descriptor);
}

}  // namespace

void tell_profiler(std::string_view object, char* code, std::string_view name) {
  const ElfFile file = take(ElfFile::create({object, ""}));
  add_to_map(file, code, name);
  map_from_file(file, code);
}

}  // namespace trefoil::lanepipe
