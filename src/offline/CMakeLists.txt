trailkeep_layer(offline USES apply)
