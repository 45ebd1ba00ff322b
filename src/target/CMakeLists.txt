trailkeep_layer(target USES value LIBRARIES soci Threads::Threads)
