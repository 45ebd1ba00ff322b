add_library(test_model STATIC comparison.cpp model.cpp setup.cpp source.cpp)
target_link_libraries(test_model PUBLIC test_fixture PRIVATE Boost::json)
