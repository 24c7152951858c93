pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# unit/FOLDER_topic.c tests the library of src/FOLDER.
file(GLOB units CONFIGURE_DEPENDS unit/*.c)
foreach(source ${units})
  get_filename_component(name ${source} NAME_WE)
  string(REGEX MATCH "^[a-z]+" library ${name})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${library} PkgConfig::cmocka)
  add_test(NAME ${name} COMMAND ${name})
  if(library STREQUAL store)
    add_test(NAME ${name}_postgres
      COMMAND node ${CMAKE_CURRENT_SOURCE_DIR}/with-postgres.js $<TARGET_FILE:${name}>)
    set_tests_properties(${name}_postgres PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endforeach()

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/sandbox/CMakeLists.txt)
  add_subdirectory(sandbox)
endif()
add_subdirectory(crash)
add_subdirectory(fuzz)
configure_file(e2e/cached-gcc cached-gcc/gcc COPYONLY)
