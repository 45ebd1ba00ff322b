trailkeep_test(pump test_fixture trailkeep_pump)
target_include_directories(pump_test PRIVATE ${PROJECT_SOURCE_DIR}/src)
add_dependencies(pump_test trailkeep)
