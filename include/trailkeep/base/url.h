#pragma once

#include <string>
#include <string_view>

namespace trailkeep {

// In lower case.
std::string scheme_of(std::string_view url);
// `:PASSWORD` as its writer meant it, even where it holds characters that should have been encoded.
std::string_view password_part(std::string_view url);
// Of an option or a variable.
bool names_a_secret(std::string_view name);
// Leaves out that part, and each option that may be a secret.
std::string without_password(std::string_view url);

}  // namespace trailkeep
