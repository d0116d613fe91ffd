#include "frontend/clang/source_files.h"

#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <filesystem>
#include <map>

#include "frontend/server.h"
#include "util/concat.h"

extern "C" const char opencl_base_header[];  // In base_header.c.

namespace trefoil::compiler {
namespace {

namespace fs = std::filesystem;
namespace vfs = llvm::vfs;

// OpenCL C has NAN as a constant expression, and Clang's is none. This has the same bits.
constexpr const char* base_header_corrections = R"(
#undef NAN
#define NAN __builtin_nanf("0x3fffff")
)";

// A source is often several strings joined, so a byte-order mark or a counted NUL can be anywhere.
std::string clean_text(std::string_view text) {
  const llvm::ArrayRef<char> bytes(text.data(), text.size());
  std::string converted;
  if (llvm::hasUTF16ByteOrderMark(bytes) && llvm::convertUTF16ToUTF8String(bytes, converted)) {
    text = converted;
  }
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  constexpr char dos_end_of_file = '\x1a';
  std::string clean;
  clean.reserve(text.size());
  for (const char letter : text) {
    if (letter != '\0') clean += letter;
    if (clean.ends_with(byte_order_mark)) clean.resize(clean.size() - byte_order_mark.size());
  }
  if (clean.ends_with(dos_end_of_file)) clean.pop_back();
  return clean;
}

struct FileNode {
  vfs::Status status;
  std::string text;
};

class OpenFile : public vfs::File {
 public:
  OpenFile(const FileNode& node, const llvm::Twine& name)
      : text_(node.text), status_(vfs::Status::copyWithNewName(node.status, name)) {}

  llvm::ErrorOr<vfs::Status> status() override { return status_; }
  llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> getBuffer(const llvm::Twine& name, int64_t,
                                                               bool, bool) override {
    return llvm::MemoryBuffer::getMemBuffer(text_, name.str());
  }
  std::error_code close() override { return {}; }

 private:
  const std::string& text_;
  vfs::Status status_;
};

// Each file is read once, so the digest in its dependency is of the very bytes that were compiled.
class SourceFiles : public vfs::ProxyFileSystem {
 public:
  SourceFiles(const Source& source, std::string_view declarations,
              std::vector<Dependency>& dependencies)
      : ProxyFileSystem(vfs::getRealFileSystem()), dependencies_(dependencies) {
    add_given(base_header_path, concat(opencl_base_header, base_header_corrections, declarations));
    add_given(source.name, clean_text(source.text));
    for (const Header& header : source.headers) {
      add_given(fs::path(embedded_folder) / header.name, clean_text(header.text));
    }
  }

  llvm::ErrorOr<vfs::Status> status(const llvm::Twine& path) override {
    const FileNode* node = find(path.str());
    if (!node) return std::errc::no_such_file_or_directory;
    return vfs::Status::copyWithNewName(node->status, path);
  }

  llvm::ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const llvm::Twine& path) override {
    const FileNode* node = find(path.str());
    if (!node) return std::errc::no_such_file_or_directory;
    if (node->status.isDirectory()) return std::errc::is_a_directory;
    return std::unique_ptr<vfs::File>(std::make_unique<OpenFile>(*node, path));
  }

 private:
  static FileNode make_node(llvm::sys::fs::UniqueID id, bool is_folder, std::string text) {
    using llvm::sys::fs::file_type;
    const auto type = is_folder ? file_type::directory_file : file_type::regular_file;
    return {{"", id, {}, 0, 0, text.size(), type, llvm::sys::fs::all_all}, std::move(text)};
  }

  static std::string key_of(const fs::path& path) {
    return (path / "").lexically_normal().native();
  }

  // Of two with one name, the first stays.
  void add_given(const fs::path& path, std::string text) {
    given_.try_emplace(key_of(path),
                       make_node(vfs::getNextVirtualUniqueID(), false, std::move(text)));
    for (fs::path folder = path.lexically_normal().parent_path(); folder.has_relative_path();
         folder = folder.parent_path()) {
      given_.try_emplace(key_of(folder), make_node(vfs::getNextVirtualUniqueID(), true, {}));
    }
  }

  const FileNode* find(const std::string& path) {
    if (const auto given = given_.find(key_of(path)); given != given_.end()) return &given->second;
    if (path.starts_with(embedded_folder)) return nullptr;
    const auto [entry, is_new] = read_.try_emplace(path);
    if (is_new) entry->second = read(path);
    return entry->second ? &*entry->second : nullptr;
  }

  std::optional<FileNode> read(const std::string& path) {
    std::string contents;
    try {
      dependencies_.push_back(observe(path, contents));
    } catch (const BadInput& error) {
      give_up(error.what());
    }
    const Dependency::State state = dependencies_.back().state;
    // `#pragma once` goes by the file's identity.
    llvm::sys::fs::UniqueID id;
    if (state == Dependency::State::absent || llvm::sys::fs::getUniqueID(path, id)) return {};
    return make_node(id, state == Dependency::State::folder, clean_text(contents));
  }

  std::vector<Dependency>& dependencies_;
  std::map<std::string, FileNode> given_;
  std::map<std::string, std::optional<FileNode>> read_;
};

}  // namespace

llvm::IntrusiveRefCntPtr<vfs::FileSystem> source_files(const Source& source,
                                                       std::string_view declarations,
                                                       std::vector<Dependency>& dependencies) {
  return llvm::makeIntrusiveRefCnt<SourceFiles>(source, declarations, dependencies);
}

}  // namespace trefoil::compiler
