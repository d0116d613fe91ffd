#include "frontend/ptx/tokens.h"

#include <clang/Basic/IdentifierTable.h>
#include <llvm/ADT/STLExtras.h>

#include <array>
#include <string_view>

namespace trefoil::compiler::ptx {
namespace {

namespace tok = clang::tok;

// A program may have its own use for the name.
bool starts_statement(const clang::Token& token, tok::TokenKind previous) {
  constexpr std::array before{tok::semi,  tok::l_brace, tok::r_brace, tok::r_paren,
                              tok::colon, tok::kw_else, tok::kw_do};
  return token.is(tok::identifier) && token.getIdentifierInfo()->isStr("asm") &&
         !token.getIdentifierInfo()->getFETokenInfo() && llvm::is_contained(before, previous);
}

// An operand's type says all that its letter would.
void use_any_register(clang::Token& constraint) {
  const std::string_view text(constraint.getLiteralData(), constraint.getLength());
  for (const std::string_view general : {R"("=r")", R"("+r")", R"("=&r")", R"("+&r")"}) {
    const size_t letter = general.size() - 2;
    if (text.size() == general.size() && text.starts_with(general.substr(0, letter)) &&
        llvm::is_contained(std::string_view("hlfd"), text[letter])) {
      constraint.setLiteralData(general.data());
    }
  }
}

}  // namespace

void TokenAdapter::adapt(clang::Token& token) {
  if (starts_statement(token, previous_)) token.setKind(tok::kw_asm);
  if (token.isOneOf(tok::kw_asm, tok::semi)) is_in_statement_ = token.is(tok::kw_asm);
  if (is_in_statement_ && token.is(tok::string_literal) && token.getLiteralData() &&
      (previous_ == tok::colon || previous_ == tok::comma || previous_ == tok::r_square)) {
    use_any_register(token);
  }
  previous_ = token.getKind();
}

}  // namespace trefoil::compiler::ptx
