trailkeep_test(dump trailkeep_trail Boost::json)
add_dependencies(dump_test trailkeep)
