trailkeep_test(simulation test_model trailkeep_apply trailkeep_capture trailkeep_pump PkgConfig::libpq PkgConfig::sqlite3)
target_include_directories(simulation_test PRIVATE ${PROJECT_SOURCE_DIR}/src)
# SQLite syncs each commit, which costs nothing in memory.
set_tests_properties(simulation PROPERTIES ENVIRONMENT TMPDIR=/dev/shm)
