add_library(test_site STATIC certificates.cpp site.cpp)
target_link_libraries(test_site PUBLIC test_servers trailkeep_trail)
