trailkeep_layer(cli USES daemon LIBRARIES CLI11::CLI11 Boost::json)
set_source_files_properties(command_line.cpp PROPERTIES
  COMPILE_DEFINITIONS TRAILKEEP_VERSION="${PROJECT_VERSION}" COMPILE_OPTIONS -O1)

add_executable(trailkeep main.cpp)
target_link_libraries(trailkeep PRIVATE trailkeep_cli)
