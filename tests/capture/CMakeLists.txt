trailkeep_test(capture test_fixture Boost::json)
add_dependencies(capture_test trailkeep)
