trailkeep_test(apply test_fixture trailkeep_apply)
target_include_directories(apply_test PRIVATE ${PROJECT_SOURCE_DIR}/src/apply)
