folder(cli USES verify config sandbox wasm EXCEPT main.c)

# Loading libcurl takes longer than a whole sandboxed run, so this program must never link it.
add_executable(ranproof main.c)
target_link_libraries(ranproof PRIVATE cli runner)

file(GLOB service_sources CONFIGURE_DEPENDS service/*.c)
add_executable(ranproof-service ${service_sources})
target_link_libraries(ranproof-service PRIVATE cli docker conform server)
