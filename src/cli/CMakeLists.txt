add_subdirectory(init)
add_subdirectory(conform)
folder(cli USES verify config launch wasm EXCEPT main.c)

# Loading libcurl takes longer than a whole sandboxed run, so this program must never link it.
add_executable(ranproof main.c)
target_link_libraries(ranproof PRIVATE cli runner)

# Loading even the small libraries is a quarter of the time that a snippet takes.
if(RANPROOF_STATIC_CLI AND NOT RANPROOF_SANITIZE)
  include(CheckCSourceCompiles)
  set(CMAKE_REQUIRED_LIBRARIES -static-pie -ljansson -lyaml -lexpat -lz -lm)
  check_c_source_compiles("int main(void) { return 0; }" HAVE_STATIC_LIBRARIES)
  if(HAVE_STATIC_LIBRARIES)
    target_link_libraries(ranproof PRIVATE -static-pie)
  endif()
endif()

file(GLOB service_sources CONFIGURE_DEPENDS service/*.c)
add_executable(ranproof-service ${service_sources})
embed(ranproof-service app_manifest ${PROJECT_SOURCE_DIR}/config/app-manifest.json)
embed(ranproof-service setup_page_head ${CMAKE_CURRENT_SOURCE_DIR}/service/setup_page.html)
target_link_libraries(ranproof-service PRIVATE cli docker conform init api)

add_subdirectory(generate)
