trailkeep_test(simulation test_model trailkeep_apply PkgConfig::sqlite3)
# SQLite syncs each commit, which costs nothing in memory.
set_tests_properties(simulation PROPERTIES ENVIRONMENT TMPDIR=/dev/shm)
