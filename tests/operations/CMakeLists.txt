trailkeep_test(operations test_fixture trailkeep_params Boost::json)
add_dependencies(operations_test trailkeep)
