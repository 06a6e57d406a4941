isobin_test(model SOURCES axis_test.cpp exact_sum_test.cpp LIBRARIES isobin_model)
