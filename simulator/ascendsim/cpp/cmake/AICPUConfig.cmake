ascendsim_refuse("find_package(AICPU)" "the AI CPU" "The simulator runs kernels on the AI Core")
