trailkeep_layer(base LIBRARIES spdlog::spdlog ICU::uc)
