trailkeep_test(trail trailkeep_trail Boost::json ZLIB::ZLIB ${RAPIDCHECK})
