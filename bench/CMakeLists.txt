add_executable(bench_decode decode.cpp)
target_link_libraries(bench_decode PRIVATE trailkeep_trail)

add_executable(bench_workload workload.cpp)
target_link_libraries(bench_workload PRIVATE trailkeep_trail)

add_executable(bench_latency latency.cpp)
target_link_libraries(bench_latency PRIVATE trailkeep_trail PkgConfig::libpq)

add_executable(bench_wide_workload wide_workload.cpp)
target_link_libraries(bench_wide_workload PRIVATE trailkeep_trail)

add_executable(bench_wide_relay wide_relay.cpp)
target_link_libraries(bench_wide_relay PRIVATE Boost::headers fmt::fmt Threads::Threads)

add_executable(bench_sqlite_peer sqlite_peer.cpp)
target_link_libraries(bench_sqlite_peer PRIVATE PkgConfig::sqlite3)
