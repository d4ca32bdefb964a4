# Code that needs CUDA's headers lives in cupti/ (part of the program) and ../inject/ (a library of its own).
# Other code tests the macro RAFTER_HAS_CUPTI.
set(nvidia_folder ${CMAKE_CURRENT_LIST_DIR})
option(RAFTER_CUDA "Build the NVIDIA collector when CUDA's headers are found" ON)
if(RAFTER_CUDA)
  include(${PROJECT_SOURCE_DIR}/cmake/cuda_headers.cmake)
endif()

list(FILTER core_sources EXCLUDE REGEX "/src/collect/inject/")
if(NOT RAFTER_CUDA OR cuda_includes MATCHES "NOTFOUND")
  set(RAFTER_HAS_CUPTI OFF)
  target_compile_definitions(rafter_core PUBLIC RAFTER_HAS_CUPTI=0)
  list(FILTER core_sources EXCLUDE REGEX "/src/collect/nvidia/cupti/")
  message(NOTICE "The headers of CUDA and CUPTI 12.6 or later were not found: this build leaves out "
                 "`rafter profile` for NVIDIA GPUs. Everything else works. To add it, set CUDA_HOME to a CUDA toolkit, "
                 "or activate a Python environment that has PyTorch for CUDA, and build again.")
  return()
endif()
set(RAFTER_HAS_CUPTI ON)
target_compile_definitions(rafter_core PUBLIC RAFTER_HAS_CUPTI=1)
list(FILTER core_sources EXCLUDE REGEX "/src/collect/nvidia/without_cupti\\.c$")

add_library(cupti_headers INTERFACE)
target_include_directories(cupti_headers SYSTEM INTERFACE ${cuda_includes} ${nvidia_folder}/compat)
# The headers of CUPTI 13.1 and later use bool and do not include this.
target_compile_options(cupti_headers INTERFACE "SHELL:-include stdbool.h")
target_link_libraries(rafter_core PUBLIC cupti_headers)

# It runs inside other people's programs, so it is never unloaded, and only the tests' copies of it are sanitized.
file(GLOB inject_sources CONFIGURE_DEPENDS src/collect/inject/*.c src/collect/inject/callers/*.c)
list(APPEND inject_sources ${PROJECT_SOURCE_DIR}/src/base/error.c ${PROJECT_SOURCE_DIR}/src/base/library.c
            ${PROJECT_SOURCE_DIR}/src/query/pattern.c
            ${nvidia_folder}/protocol/control.c ${nvidia_folder}/cupti/host.c
            ${nvidia_folder}/exact/keys.c ${nvidia_folder}/exact/schedule.c)
add_library(rafter-inject MODULE ${inject_sources})
set_target_properties(rafter-inject PROPERTIES C_VISIBILITY_PRESET hidden)
target_link_libraries(rafter-inject PRIVATE cupti_headers Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(rafter-inject PRIVATE LINKER:-z,nodelete LINKER:-z,defs)
# Each launch runs through a few lines of many of its files, which is quicker with fewer calls and jumps between them.
target_compile_options(rafter-inject PRIVATE -fno-plt $<$<C_COMPILER_ID:GNU>:-flto>)
target_link_options(rafter-inject PRIVATE $<$<C_COMPILER_ID:GNU>:-flto -flto-partition=one>)
add_dependencies(rafter rafter-inject)
install(TARGETS rafter-inject LIBRARY DESTINATION lib/rafter)

add_executable(rafter-demo examples/demo.c)
target_link_libraries(rafter-demo PRIVATE rafter_core)
