# The runner by itself. It finds the supervisor beside it.
add_executable(test-runner runner_main.c)
target_link_libraries(test-runner PRIVATE runner)
set_target_properties(test-runner PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(test-runner ranproof-supervisor)

# Runs inside sandboxes, whose limits leave no room for a sanitizer, and in a bare virtual machine.
add_executable(probe probe.c)
target_compile_options(probe PRIVATE -fno-sanitize=all)
target_link_libraries(probe PRIVATE -fno-sanitize=all -static-pie)
set_target_properties(probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/probe)
