add_library(crash-shim MODULE shim.c)
target_compile_options(crash-shim PRIVATE -fno-sanitize=all)
target_link_libraries(crash-shim PRIVATE -fno-sanitize=all PkgConfig::sqlite PkgConfig::curl ${CMAKE_DL_LIBS})
set_target_properties(crash-shim PROPERTIES PREFIX "")
