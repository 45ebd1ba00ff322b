#include "trailkeep/apply/state/name_list.h"

#include <boost/json.hpp>

#include "trailkeep/base/error.h"

namespace trailkeep::apply {

std::string to_json(const NameList& names) { return boost::json::serialize(boost::json::value_from(names)); }

NameList names_in(const Value& stored) {
  try {
    return stored.is_null() ? NameList() : boost::json::value_to<NameList>(boost::json::parse(stored.view()));
  } catch (const std::exception&) {
    fail(errors::kStateDamaged, "a list of names in one of trailkeep's own tables is damaged");
  }
}

}  // namespace trailkeep::apply
