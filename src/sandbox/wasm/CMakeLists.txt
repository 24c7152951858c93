set(RANPROOF_QUICKJS "" CACHE FILEPATH "quickjs.wasm, without which the wasm provider refuses")
set(quickjs_sources host.c quickjs.c)
set(pinned 4dc2ff0d041a35fa89e2b08158c4fd4b625aafd134a297eb8da33a99f776ee21)

if(NOT EXISTS "${RANPROOF_QUICKJS}")
  message(STATUS "No file is named by RANPROOF_QUICKJS, so the wasm provider will refuse to run")
  folder(wasm USES launch supervisor EXCEPT guest.c ${quickjs_sources} make_image.c)
  return()
endif()

file(SHA256 ${RANPROOF_QUICKJS} found)
if(NOT found STREQUAL pinned)
  message(FATAL_ERROR "${RANPROOF_QUICKJS} has the SHA-256 ${found}, not ${pinned}; delete it, "
    "and run scripts/build")
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${RANPROOF_QUICKJS} translate.cmake)

find_program(WASM2C wasm2c REQUIRED)
find_path(WASM_RT_INCLUDE wasm-rt.h REQUIRED)
find_library(WASM_RT libwasm-rt-impl.a REQUIRED)
execute_process(COMMAND ${WASM2C} --version OUTPUT_VARIABLE wabt OUTPUT_STRIP_TRAILING_WHITESPACE)

# The translation is slow to compile, so it is kept beside the module for every build to share.
set(script ${CMAKE_CURRENT_SOURCE_DIR}/translate.cmake)
file(READ ${script} recipe)
string(SHA1 key "${pinned} ${wabt} ${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION} ${recipe}")
get_filename_component(beside ${RANPROOF_QUICKJS} DIRECTORY)
set(translated ${beside}/${key})
add_custom_command(OUTPUT ${translated}/qjs.o ${translated}/qjs.h VERBATIM
  COMMAND ${CMAKE_COMMAND} -DMODULE=${RANPROOF_QUICKJS} -DOUTPUT=${translated} -DWASM2C=${WASM2C}
    -DCC=${CMAKE_C_COMPILER} -DINCLUDE=${WASM_RT_INCLUDE} -P ${script})

add_library(quickjs STATIC ${quickjs_sources} ${translated}/qjs.o ${translated}/qjs.h)
target_include_directories(quickjs PUBLIC ${PROJECT_BINARY_DIR}/include/wasm)
target_include_directories(quickjs SYSTEM PRIVATE ${translated} ${WASM_RT_INCLUDE})
target_link_libraries(quickjs PUBLIC base ${WASM_RT} m)
if(wabt VERSION_LESS 1.0.33)
  target_compile_definitions(quickjs PRIVATE WABT_OLD_NAMES)
endif()

# Starting QuickJS takes longer than all the rest of a run, so the build does it once.
add_executable(make-image make_image.c)
target_link_libraries(make-image PRIVATE quickjs)
set_target_properties(make-image PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(image ${CMAKE_CURRENT_BINARY_DIR}/quickjs.image)
add_custom_command(OUTPUT ${image} DEPENDS make-image prelude.js text.js state.js VERBATIM
  COMMAND make-image prelude.js text.js state.js ${image}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})

folder(wasm USES launch supervisor quickjs EXCEPT absent.c ${quickjs_sources} make_image.c)
set_source_files_properties(guest.c PROPERTIES OBJECT_DEPENDS ${image}
  COMPILE_DEFINITIONS QUICKJS_IMAGE="${image}")
