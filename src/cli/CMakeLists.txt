trailkeep_layer(cli USES daemon capture pump LIBRARIES CLI11::CLI11 Boost::json)
set_source_files_properties(command_line.cpp PROPERTIES
  COMPILE_DEFINITIONS TRAILKEEP_VERSION="${PROJECT_VERSION}" COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)

add_executable(trailkeep main.cpp)
target_link_libraries(trailkeep PRIVATE trailkeep_cli)
add_custom_command(TARGET trailkeep POST_BUILD WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
  COMMAND trailkeep completion >trailkeep.bash
  COMMAND trailkeep manual >trailkeep.1
  COMMAND gzip -9nf trailkeep.1)
