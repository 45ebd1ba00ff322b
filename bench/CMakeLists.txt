add_executable(bench_decode decode.cpp)
target_link_libraries(bench_decode PRIVATE trailkeep_trail)

add_executable(bench_workload workload.cpp)
target_link_libraries(bench_workload PRIVATE trailkeep_trail)

add_executable(bench_latency latency.cpp)
target_link_libraries(bench_latency PRIVATE trailkeep_trail PkgConfig::libpq)
