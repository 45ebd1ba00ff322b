trailkeep_test(target test_servers)
