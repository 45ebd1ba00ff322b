trailkeep_layer(trail USES value LIBRARIES ZLIB::ZLIB PkgConfig::libdeflate)

# In one unit with the rest, the hot loop is left too little of the compiler's budget for inlining.
set_source_files_properties(row_decoder.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
