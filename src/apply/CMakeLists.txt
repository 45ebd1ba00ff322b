trailkeep_layer(apply USES history LIBRARIES Boost::json Threads::Threads)
