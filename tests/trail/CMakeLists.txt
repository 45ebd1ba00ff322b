trailkeep_test(trail trailkeep_trail ZLIB::ZLIB)
