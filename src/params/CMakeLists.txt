trailkeep_layer(params USES value LIBRARIES yaml-cpp Boost::headers)
