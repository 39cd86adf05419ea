ascendsim_refuse("find_package(Torch)" "a PyTorch extension"
                 "Launch the kernel's own file with ascendsim.load")
