trailkeep_test(leaks test_fixture)
add_dependencies(leaks_test trailkeep)
