trailkeep_test(target trailkeep_target test_servers)

# The portable writer alone must pass them all.
add_test(NAME target_portable COMMAND target_test --gtest_brief=1)
set_tests_properties(target_portable PROPERTIES TIMEOUT 900 ENVIRONMENT TRAILKEEP_BULK_WRITERS=off)
