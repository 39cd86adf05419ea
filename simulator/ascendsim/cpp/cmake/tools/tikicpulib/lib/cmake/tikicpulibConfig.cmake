# RUN_MODE=cpu. The macro chooses the branch of a program that launches with ICPU_RUN_KF.
include("${CMAKE_CURRENT_LIST_DIR}/../../../../ASCConfig.cmake")
if(NOT TARGET tikicpulib::${SOC_VERSION})
  add_library(tikicpulib::${SOC_VERSION} INTERFACE IMPORTED)
  target_compile_definitions(tikicpulib::${SOC_VERSION} INTERFACE ASCENDC_CPU_DEBUG)
  target_compile_options(tikicpulib::${SOC_VERSION} INTERFACE "--soc=${SOC_VERSION}")
endif()
