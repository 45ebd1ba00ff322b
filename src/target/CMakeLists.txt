trailkeep_layer(target USES value LIBRARIES soci Boost::url OpenSSL::Crypto Threads::Threads)

# In a unit as large as the library, the compiler stops inlining what these do for each cell.
set_source_files_properties(postgres/binary.cpp postgres/copy.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
