#pragma once

#include <clang/Lex/Token.h>

namespace trefoil::compiler::ptx {

// Makes Clang parse an `asm` statement as NVIDIA's compiler does. Its target for SPIR has no such
// keyword and no letters for registers, and cannot be given any.
class TokenAdapter {
 public:
  // For each token, before the parser has it.
  void adapt(clang::Token& token);

 private:
  clang::tok::TokenKind previous_ = clang::tok::unknown;
  bool is_in_statement_ = false;
};

}  // namespace trefoil::compiler::ptx
