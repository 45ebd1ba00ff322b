#pragma once

#include "trailkeep/trail/writer.h"

namespace trailkeep::bench {

// The source of the table `orders` in schema.sql.
inline trail::TableDef orders_table() {
  return {"SHOP.ORDERS",
          {trail::as_key(trail::number_column("ID", 18, 0)), trail::number_column("CUSTOMER", 9, 0),
           trail::number_column("QUANTITY", 9, 0), trail::number_column("TOTAL", 12, 2),
           trail::varchar_column("STATUS", 16), trail::varchar_column("NOTE", 64),
           trail::timestamp_column("CREATED_AT"), trail::timestamp_column("UPDATED_AT")}};
}

}  // namespace trailkeep::bench
