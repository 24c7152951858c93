folder(supervisor USES wire EXCEPT main.c)

add_executable(ranproof-supervisor main.c)
target_link_libraries(ranproof-supervisor PRIVATE supervisor)
# The sanitizers' runtimes cannot be linked statically. As a link option, this would come before
# CMake's own -pie, and lose to it.
if(NOT RANPROOF_SANITIZE)
  target_link_libraries(ranproof-supervisor PRIVATE -static-pie)
endif()

# The same program as one source file, for a machine that has a compiler and nothing of ours.
file(GLOB parts CONFIGURE_DEPENDS *.[ch] ../../core/base/*.[ch] ../../core/base/*.def
  ../../core/wire/*.[ch])
set(script ${CMAKE_CURRENT_SOURCE_DIR}/amalgamate.cmake)
add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/supervisor.c DEPENDS ${parts} ${script} VERBATIM
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_BINARY_DIR}/include -DMAIN=supervisor/main.c
    -DOUTPUT=${PROJECT_BINARY_DIR}/supervisor.c -P ${script})
add_custom_target(supervisor-source ALL DEPENDS ${PROJECT_BINARY_DIR}/supervisor.c)
