trailkeep_test(expression trailkeep_mapping Boost::headers)
