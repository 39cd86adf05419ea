ascendsim_refuse("find_package(AICPU)" "the AI CPU" "Kernels on the AI Core run")
