#pragma once

#include <memory>
#include <string_view>

#include "trailkeep/target/target.h"

namespace trailkeep::target::mysql {

// `address` is the URL's text after its scheme and colon.
std::unique_ptr<Target> connect(std::string_view address, const Login& login);

}  // namespace trailkeep::target::mysql
