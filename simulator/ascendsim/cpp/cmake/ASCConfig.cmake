# Stands in for the vendor's package. Programs are built when ascendsim runs them, so the rules
# here only write down the sources and their options.
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")
set(CMAKE_USER_MAKE_RULES_OVERRIDE_CXX "${CMAKE_CURRENT_LIST_DIR}/rules.cmake")
set(CMAKE_CXX_COMPILER_WORKS TRUE)
set(CMAKE_CXX_COMPILER_FORCED TRUE)
include("${CMAKE_CURRENT_LIST_DIR}/rules.cmake")

# The vendor's libraries. What programs use of them is in our headers.
foreach(library tiling_api register platform graph_base unified_dlog ascendcl acl_rt runtime)
  if(NOT TARGET ${library})
    add_library(${library} INTERFACE IMPORTED)
  endif()
endforeach()

# What is not modelled stops the configuration by name.
function(ascendsim_refuse name part instead)
  message(FATAL_ERROR " unsupported: `${name}` needs ${part}, which is not modelled. ${instead}")
endfunction()

function(npu_op_package)
  ascendsim_refuse(npu_op_package "an installed operator package (aclnn, aclop)"
                   "Run the operator's own folder with `ascendsim op`")
endfunction()

set(Torch_DIR "${CMAKE_CURRENT_LIST_DIR}")
set(AICPU_DIR "${CMAKE_CURRENT_LIST_DIR}")
