trailkeep_layer(history USES mapping target)
