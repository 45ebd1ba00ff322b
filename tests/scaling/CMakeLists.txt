trailkeep_test(scaling test_site)
add_dependencies(scaling_test trailkeep)
