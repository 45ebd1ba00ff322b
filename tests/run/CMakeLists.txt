trailkeep_test(run test_fixture Boost::json)
add_dependencies(run_test trailkeep)
