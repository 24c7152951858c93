# wing(NAME [USES wing-or-folder...] FOLDERS folder...)
#
# Adds the folders of src/NAME, in order. They may use only each other and what USES names.
function(wing name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;FOLDERS")
  set(wing_uses ${name} ${arg_USES})
  foreach(folder ${arg_FOLDERS})
    set_property(GLOBAL PROPERTY wing_of_${folder} ${name})
    add_subdirectory(${name}/${folder})
  endforeach()
endfunction()

# Stops the build if the folder NAME may not use the library USED.
function(check_use name used)
  if(NOT TARGET ${used})
    message(FATAL_ERROR "${name} may not use ${used}, which does not come before it")
  endif()
  get_property(wing GLOBAL PROPERTY wing_of_${used})
  if(wing AND wing_uses AND NOT wing IN_LIST wing_uses AND NOT "${wing}/${used}" IN_LIST wing_uses)
    message(FATAL_ERROR "${name} may not use ${wing}/${used}; see src/CMakeLists.txt")
  endif()
endfunction()

# forbid_wing(TARGET WING)
#
# Stops the build if TARGET uses any folder of WING, directly or through others. It can then include
# none of that wing's headers.
function(forbid_wing target wing)
  set(pending ${target})
  set(seen "")
  while(pending)
    list(POP_FRONT pending library)
    if(NOT TARGET ${library} OR library IN_LIST seen)
      continue()
    endif()
    list(APPEND seen ${library})
    get_property(its_wing GLOBAL PROPERTY wing_of_${library})
    if("${its_wing}" STREQUAL "${wing}")
      message(FATAL_ERROR "${target} holds keys, so it may not use ${wing}/${library}")
    endif()
    get_property(used TARGET ${library} PROPERTY INTERFACE_LINK_LIBRARIES)
    list(APPEND pending ${used})
  endwhile()
endfunction()

# folder(NAME [USES target...] [EXCEPT file...])
#
# Makes the C files of the current folder into the library NAME. Its headers are reached as
# "NAME/x.h" through an include directory that holds nothing else, so including from a folder that
# is not in USES does not compile.
function(folder name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;EXCEPT")
  foreach(used ${arg_USES})
    check_use(${name} ${used})
  endforeach()
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
  if(arg_EXCEPT)
    list(REMOVE_ITEM sources ${arg_EXCEPT})
  endif()
  set(view ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${view}/${name} SYMBOLIC)
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${view})
  target_link_libraries(${name} PUBLIC ${arg_USES})
endfunction()

# embed(TARGET SYMBOL FILE)
#
# Compiles the text of FILE into TARGET as `const char SYMBOL[]`.
function(embed target symbol file)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
  set(script ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
  add_custom_command(OUTPUT ${output} DEPENDS ${file} ${script} VERBATIM
    COMMAND ${CMAKE_COMMAND} -DSYMBOL=${symbol} -DINPUT=${file} -DOUTPUT=${output} -P ${script})
  target_sources(${target} PRIVATE ${output})
endfunction()

# either_library(NAME MODULE)
#
# Makes the target NAME for a pkg-config module, linked by name and not by path, so that a static
# program takes its archive and any other its shared object.
function(either_library name module)
  pkg_check_modules(found_${name} REQUIRED ${module})
  add_library(${name} INTERFACE)
  target_include_directories(${name} SYSTEM INTERFACE ${found_${name}_INCLUDE_DIRS})
  target_link_libraries(${name} INTERFACE ${found_${name}_LDFLAGS})
endfunction()
