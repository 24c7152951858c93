# Translates the WebAssembly in MODULE to C, and leaves qjs.h and qjs.o in OUTPUT, unless they are
# there. None of the project's flags apply: this is not our code, and it checks its own memory.
file(LOCK ${OUTPUT} DIRECTORY)
if(EXISTS ${OUTPUT}/qjs.o AND EXISTS ${OUTPUT}/qjs.h)
  return()
endif()

execute_process(COMMAND ${WASM2C} ${MODULE} -n qjs -o ${OUTPUT}/qjs.c COMMAND_ERROR_IS_FATAL ANY)
# The second line keeps WebAssembly's semantics, and -O2 gains nothing. The functions that are
# renamed are in quickjs.c. Renaming nearbyint makes glibc declare quickjs_nearbyintf in place of
# nearbyintf, so that is renamed too: wasm2c mentions it, although this module never calls it.
execute_process(COMMAND ${CC} -c -w -O1 -fPIE -fstack-clash-protection -fno-math-errno -I${INCLUDE}
  -fno-optimize-sibling-calls -frounding-math -fsignaling-nans
  -Dwasm_rt_grow_memory=quickjs_grow_memory -Dwasm_rt_trap=quickjs_trap
  -Dnearbyint=quickjs_nearbyint -Dnearbyintf=quickjs_nearbyintf
  ${OUTPUT}/qjs.c -o ${OUTPUT}/partial.o COMMAND_ERROR_IS_FATAL ANY)
file(RENAME ${OUTPUT}/partial.o ${OUTPUT}/qjs.o)
file(REMOVE ${OUTPUT}/qjs.c)
