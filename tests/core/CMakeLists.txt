assur_test_suite(core assur_core)
