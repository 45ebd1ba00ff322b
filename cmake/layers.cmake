# Makes the sources of the current folder a library. USES names the layers below it that it may call, so
# that a wrong-way call fails to link in the layer's own tests. LIBRARIES stay out of its public headers.
function(trailkeep_layer name)
  cmake_parse_arguments(arg "" "" "USES;LIBRARIES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  list(TRANSFORM arg_USES PREPEND trailkeep_)
  add_library(trailkeep_${name} STATIC ${sources})
  target_include_directories(trailkeep_${name} PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE .)
  target_link_libraries(trailkeep_${name} PUBLIC ${arg_USES} fmt::fmt PRIVATE ${arg_LIBRARIES})
endfunction()

# Makes the sources of the current folder one test program, NAME_test.
function(trailkeep_test name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_test ${sources})
  target_link_libraries(${name}_test PRIVATE ${ARGN} test_support GTest::gmock_main)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES TIMEOUT 900)
endfunction()
