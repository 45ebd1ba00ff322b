trailkeep_test(pump test_fixture trailkeep_pump)
target_include_directories(pump_test PRIVATE ${PROJECT_SOURCE_DIR}/src)
add_dependencies(pump_test trailkeep)

add_library(failing_sync MODULE failing_sync/preload.cpp)
set_target_properties(failing_sync PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_options(failing_sync PRIVATE -fno-sanitize=all)
add_dependencies(pump_test failing_sync)
