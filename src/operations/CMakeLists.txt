trailkeep_layer(operations USES offline LIBRARIES Boost::json)
set_source_files_properties(report.cpp PROPERTIES COMPILE_DEFINITIONS TRAILKEEP_VERSION="${PROJECT_VERSION}")
