#include "secret_arguments.h"

#include <algorithm>

#include "trailkeep/base/url.h"
#include "trailkeep/target/target.h"

namespace trailkeep::cli {
namespace {

// A name may end in the wildcard ?, which a URL would lose.
std::string shown_argument(const std::string& word) {
  return word.find_first_of(":=") == std::string::npos ? word : without_password(word);
}

}  // namespace

SecretArguments::SecretArguments(int argc, char** argv) : words_(argv + std::min(argc, 1), argv + argc) {
  constexpr std::string_view kExport = "--export";
  for (size_t i = 0; i < words_.size(); ++i) {
    const std::string& word = words_[i];
    const std::string shown = i > 0 && words_[i - 1] == kExport ? ""
                              : word.starts_with(kExport)       ? std::string(kExport)
                                                                : shown_argument(word);
    std::fill(std::ranges::copy(shown, argv[i + 1]).out, argv[i + 1] + word.size(), '\0');
  }
}

std::string SecretArguments::without_passwords(std::string message) const {
  for (const std::string& word : words_) {
    // Of `--option=value`, a message may quote the value alone.
    const std::string value = word.starts_with("--") ? word.substr(word.find('=') + 1) : word;
    const std::string shown = shown_argument(value);
    for (size_t at = 0; shown != value && (at = message.find(value)) != std::string::npos;)
      message.replace(at, value.size(), shown);
  }
  return message;
}

}  // namespace trailkeep::cli
