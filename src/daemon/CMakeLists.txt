trailkeep_layer(daemon USES operations LIBRARIES Boost::headers PkgConfig::libsystemd Threads::Threads)
# Beast is slow to optimise, and serves a few requests a minute.
set_source_files_properties(http_server.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
