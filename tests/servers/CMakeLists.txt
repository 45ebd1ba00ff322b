add_library(test_servers STATIC clients.cpp database.cpp server.cpp)
target_link_libraries(test_servers PUBLIC test_support
  PRIVATE PkgConfig::libpq PkgConfig::sqlite3 PkgConfig::libmariadb)
