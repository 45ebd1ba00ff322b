trailkeep_layer(trail USES value LIBRARIES ZLIB::ZLIB)
