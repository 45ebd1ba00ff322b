trailkeep_layer(daemon USES operations LIBRARIES Boost::headers Threads::Threads)
