# Writes MAIN to OUTPUT as one source file, with every header that it reaches and the C file beside
# each of those. Static names must therefore differ from file to file. ROOT holds the include
# directory of each folder.

function(add_part name)
  string(REGEX MATCH "^[^/]+" folder ${name})
  set(file ${ROOT}/${folder}/${name})
  get_property(seen GLOBAL PROPERTY seen)
  list(FIND seen ${name} position)
  if(position GREATER -1 OR NOT EXISTS ${file})
    return()
  endif()
  set_property(GLOBAL APPEND PROPERTY seen ${name})

  file(READ ${file} text)
  string(REPLACE "#include \"base/codes.def\"\n" "@CODES@" text "${text}")
  string(REGEX MATCHALL "#include \"[^\"]+" includes "${text}")
  list(TRANSFORM includes REPLACE ".*\"" "")
  foreach(header ${includes})
    add_part(${header})
  endforeach()

  string(REGEX REPLACE "(#include \"[^\n]+|#pragma once)\n\n?" "" text "${text}")
  file(APPEND ${OUTPUT}.new "\n/* ======== ${name} ======== */\n\n${text}")
  if(name MATCHES "^(.*)\\.h$")
    set_property(GLOBAL APPEND PROPERTY sources ${CMAKE_MATCH_1}.c)
  endif()
endfunction()

file(WRITE ${OUTPUT}.new [[
/*
 * ranproof-supervisor runs a job's steps, each in a fresh sandbox, and reports what happened.
 *
 * This file is generated from ranproof's sources (MIT licence), whose names mark its sections.
 * Build it with: gcc -o supervisor supervisor.c
 */
#define _GNU_SOURCE 1
]])

set(next ${MAIN})
while(next)
  set_property(GLOBAL PROPERTY sources "")
  foreach(source ${next})
    add_part(${source})
  endforeach()
  get_property(next GLOBAL PROPERTY sources)
endwhile()

# Of the table of codes, only the constants that the supervisor uses go in, with their names.
file(READ ${OUTPUT}.new text)
file(READ ${ROOT}/base/base/codes.def table)
string(REGEX MATCHALL "ERR_[A-Z0-9_]+" used "${text}")
string(REGEX MATCHALL "CODE\\([A-Z0-9_]+, \"[a-z0-9_]+\"" rows "${table}")
set(codes "")
foreach(row ${rows})
  string(REGEX MATCH "\\(([A-Z0-9_]+)" ignored "${row}")
  list(FIND used ${CMAKE_MATCH_1} position)
  if(position GREATER -1)
    string(APPEND codes "${row})\n")
  endif()
endforeach()
string(REPLACE "@CODES@" "${codes}" text "${text}")
file(WRITE ${OUTPUT}.new "${text}")
file(RENAME ${OUTPUT}.new ${OUTPUT})
