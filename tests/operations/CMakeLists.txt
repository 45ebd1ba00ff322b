trailkeep_test(operations test_site trailkeep_params Boost::json)
add_dependencies(operations_test trailkeep)
