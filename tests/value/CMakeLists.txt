trailkeep_test(value trailkeep_value)
