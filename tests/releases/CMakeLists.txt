add_library(offset-clock MODULE clock.c)
target_compile_options(offset-clock PRIVATE -fno-sanitize=all)
target_link_libraries(offset-clock PRIVATE -fno-sanitize=all)
set_target_properties(offset-clock PROPERTIES PREFIX "")
