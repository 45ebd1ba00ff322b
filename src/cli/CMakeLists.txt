trailkeep_layer(cli LIBRARIES CLI11::CLI11 Boost::json)
foreach(layer value trail params mapping target history apply daemon)
  if(TARGET trailkeep_${layer})
    target_link_libraries(trailkeep_cli PUBLIC trailkeep_${layer})
  endif()
endforeach()
set_source_files_properties(command_line.cpp PROPERTIES
  COMPILE_DEFINITIONS TRAILKEEP_VERSION="${PROJECT_VERSION}" COMPILE_OPTIONS -O1)

add_executable(trailkeep main.cpp)
target_link_libraries(trailkeep PRIVATE trailkeep_cli)
