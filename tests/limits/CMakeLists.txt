trailkeep_test(limits test_fixture)
target_compile_definitions(limits_test PRIVATE BUILD_TYPE="$<CONFIG>")
add_dependencies(limits_test trailkeep)
