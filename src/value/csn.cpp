#include "trailkeep/value/csn.h"

#include <charconv>
#include <tuple>

#include "trailkeep/base/error.h"

namespace trailkeep {
namespace {

bool read_whole(std::string_view digits, uint64_t& into, int base) {
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), into, base);
  return error == std::errc() && end == digits.data() + digits.size();
}

}  // namespace

Csn::Csn(std::string_view text) : text_(text) {
  const auto read_pair = [&](char separator, int base) {
    const size_t at = text.find(separator);
    return at != std::string_view::npos && read_whole(text.substr(0, at), high_, base) &&
           read_whole(text.substr(at + 1), low_, base);
  };
  if (read_whole(text, low_, 10)) {
    form_ = Form::Number;
  } else if (read_pair('/', 16)) {
    form_ = Form::PostgreSql;
  } else if (read_pair(':', 10)) {
    form_ = Form::MySql;
  }
}

std::optional<Csn> Csn::parse(std::string_view text) {
  Csn csn(text);
  return csn.form_ == Form::Other ? std::nullopt : std::optional(std::move(csn));
}

std::strong_ordering Csn::operator<=>(const Csn& other) const {
  if (form_ != other.form_ || (form_ == Form::Other && text_.size() != other.text_.size())) {
    fail(errors::kCsnForms, "CSNs {} and {} have different forms, so their order is not known", text_,
         other.text_);
  }
  if (form_ == Form::Other) return text_ <=> other.text_;
  return std::tie(high_, low_) <=> std::tie(other.high_, other.low_);
}

}  // namespace trailkeep
