# The runner by itself. It finds the supervisor beside it.
add_executable(test-runner runner_main.c)
target_link_libraries(test-runner PRIVATE runner)
set_target_properties(test-runner PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(test-runner ranproof-supervisor)
