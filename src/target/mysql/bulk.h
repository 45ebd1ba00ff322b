#pragma once

#include <memory>

#include "bulk_writer.h"
#include "mysql/client.h"

namespace trailkeep::target::mysql {

// Sends many rows in few round trips: as arrays on MariaDB, and otherwise as many statements in a packet.
std::unique_ptr<BulkWriter> make_bulk_writer(const Client& client);

}  // namespace trailkeep::target::mysql
