#include "printed_arguments.h"

#include <algorithm>

#include "trailkeep/base/error.h"
#include "trailkeep/base/text.h"
#include "trailkeep/trail/table_def.h"

namespace trailkeep::cli {

params::NamePattern table_argument(std::string_view text) {
  try {
    return params::NamePattern::parse(text);
  } catch (const Error& error) {
    params::NamePattern pattern;
    for (const std::string& part : trail::name_parts({std::string(text)}))
      pattern.parts.push_back({part, contains(text, "\"") || !std::ranges::all_of(part, is_word_byte)});
    const auto is_empty = [](const params::NamePattern::Part& part) { return part.text.empty(); };
    if (std::ranges::count(text, '"') % 2 != 0 || pattern.parts.size() > 3 ||
        std::ranges::any_of(pattern.parts, is_empty))
      throw Error(errors::kUsage, error.what());
    return pattern;
  }
}

Csn csn_to_compare(std::string_view text) {
  text = trim(text);
  // Such as SQL Server's 0000002A:000001F0:0003. Comparing it with a CSN of another form is an error.
  const bool has_fields = text.find_first_of(":.-/_") != text.npos || text.size() >= 8;
  if (Csn::parse(text) || (has_fields && text.find_first_of("0123456789") != text.npos)) return Csn(text);
  fail(errors::kUsage, "'{}' is not a CSN such as 7824137832, 0/5002818 or 7:10444", text);
}

}  // namespace trailkeep::cli
