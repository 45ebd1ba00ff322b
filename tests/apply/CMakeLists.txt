trailkeep_test(apply test_site trailkeep_apply)
