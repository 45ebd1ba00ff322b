trailkeep_test(scaling test_fixture)
add_dependencies(scaling_test trailkeep)
