trailkeep_test(leaks test_site)
add_dependencies(leaks_test trailkeep)
