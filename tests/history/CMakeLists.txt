trailkeep_test(history test_site)
add_dependencies(history_test trailkeep)
