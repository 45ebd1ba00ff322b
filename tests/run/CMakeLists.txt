trailkeep_test(run test_site Boost::json)
add_dependencies(run_test trailkeep)
