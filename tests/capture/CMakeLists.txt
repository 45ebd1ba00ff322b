trailkeep_test(capture test_site Boost::json)
add_dependencies(capture_test trailkeep failing_sync)
