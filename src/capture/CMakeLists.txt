trailkeep_layer(capture USES trail params target LIBRARIES PkgConfig::libpq Boost::json)
