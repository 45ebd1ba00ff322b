trailkeep_layer(pump USES trail params LIBRARIES Boost::headers OpenSSL::SSL ZLIB::ZLIB PkgConfig::libzstd Threads::Threads)
