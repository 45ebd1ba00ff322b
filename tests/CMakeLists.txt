find_package(GTest REQUIRED)

# Tests spend their time in the product, so their own code is not worth the optimiser's time.
add_compile_options(-O0)

add_library(test_support STATIC support/error_match.cpp support/process.cpp support/scratch.cpp)
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PRIVATE
  SOURCE_DIR="${PROJECT_SOURCE_DIR}" BINARY_DIR="${PROJECT_BINARY_DIR}")
target_link_libraries(test_support PUBLIC trailkeep_base GTest::gmock)

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
