#pragma once

#include <functional>

#include "trailkeep/mapping/fit.h"

// The Fitter's work for each family. All take present values, and throw RowError.
namespace trailkeep::mapping {

// Counts the loss, or throws if it is not allowed. `of_what` follows the word "digits".
void give_up_digits(const Fitter::Work& work, std::string_view of_what);

Value fit_integer(const Value& value, const ColumnType& type, const Fitter::Work& work);
Value fit_decimal(const Value& value, const ColumnType& type, const Fitter::Work& work);
Value fit_float(const Value& value, const ColumnType& type, const Fitter::Work& work);

// `source_zone` is nothing if the trail names a zone that is not known.
Value fit_time(const Value& value, const ColumnType& type, const std::optional<TimeZone>& source_zone,
               const Fitter::Work& work);

// For a type that the database parses, by its `syntax`. The result may be the value itself.
Value fit_syntax(const Value& value, const ColumnType& type, const Fitter::Work& work);

// Visits the parts that are not NULL in PostgreSQL's text of an array, of ranges or of a record. A record's
// fields come with their places, from 0.
void for_each_part(std::string_view text, ColumnType::Syntax syntax,
                   const std::function<void(size_t place, std::string_view part)>& visit);

}  // namespace trailkeep::mapping
