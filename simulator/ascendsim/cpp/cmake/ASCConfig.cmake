# Stands in for the vendor's package. Programs are built when ascendsim runs them, so the rules
# here only write down the sources and their options. This folder also stands in for an
# installation of CANN: older projects include files below it by their paths.
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")
set(CMAKE_USER_MAKE_RULES_OVERRIDE_CXX "${CMAKE_CURRENT_LIST_DIR}/rules.cmake")
set(CMAKE_CXX_COMPILER_WORKS TRUE)
set(CMAKE_CXX_COMPILER_FORCED TRUE)
set(CMAKE_SKIP_RPATH TRUE)
include("${CMAKE_CURRENT_LIST_DIR}/rules.cmake")

# Some projects name the vendor's compiler for their host code too.
foreach(tool C_COMPILER CXX_COMPILER LINKER)
  if(CMAKE_${tool} MATCHES "(bisheng|ccec)$")
    unset(CMAKE_${tool})
    unset(CMAKE_${tool} CACHE)
  endif()
endforeach()

# The vendor's libraries. What programs use of them is in our headers.
foreach(library tiling_api register platform graph_base unified_dlog ascendcl acl_rt runtime)
  if(NOT TARGET ${library})
    add_library(${library} INTERFACE IMPORTED)
  endif()
endforeach()

function(ascendc_library name type)
  add_library(${name} ${type} ${ARGN})
  if(SOC_VERSION)
    target_compile_options(${name} PRIVATE "--soc=${SOC_VERSION}")
  endif()
  include(GNUInstallDirs)
  install(TARGETS ${name})
endfunction()

function(ascendc_compile_definitions)
  target_compile_definitions(${ARGV})
endfunction()

function(ascendc_compile_options)
  target_compile_options(${ARGV})
endfunction()

function(ascendc_include_directories)
  target_include_directories(${ARGV})
endfunction()

# What is not modelled stops the configuration by name.
function(ascendsim_refuse name part instead)
  message(FATAL_ERROR " unsupported: `${name}` needs ${part}, which is not modelled. ${instead}")
endfunction()

function(npu_op_package)
  ascendsim_refuse(npu_op_package "an installed operator package (aclnn, aclop)"
                   "Run the operator's own folder with `ascendsim op`")
endfunction()

function(ascendc_fatbin_library)
  ascendsim_refuse(ascendc_fatbin_library "a binary that is loaded at run time"
                   "Launch the kernel's own file with ascendsim.load")
endfunction()

set(Torch_DIR "${CMAKE_CURRENT_LIST_DIR}")
set(AICPU_DIR "${CMAKE_CURRENT_LIST_DIR}")
