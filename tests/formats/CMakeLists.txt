trailkeep_test(formats test_fixture trailkeep_apply trailkeep_capture trailkeep_pump Boost::json PkgConfig::libpq)
target_include_directories(formats_test PRIVATE ${PROJECT_SOURCE_DIR}/src)
add_dependencies(formats_test trailkeep)
