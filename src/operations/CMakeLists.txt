trailkeep_layer(operations USES apply LIBRARIES Boost::json)
