trailkeep_layer(daemon USES apply LIBRARIES Boost::headers Threads::Threads)
